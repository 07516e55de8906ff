"""What Python programs call and get."""
