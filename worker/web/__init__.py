"""`milieu web`: a face over `worker.service` for a marketer's browser. A module for each screen."""
