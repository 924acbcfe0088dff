"""The similarity measures. `base` has their interface, and `names` the table of them all."""
