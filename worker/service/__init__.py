"""What commands do with the running service."""
