"""From cells to scaled numbers, and back."""
