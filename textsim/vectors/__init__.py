"""Word vectors and the other models behind the measures: getting, loading and training them."""
