"""What commands do without a server: assigning, aligning, evaluating and comparing."""
