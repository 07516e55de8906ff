"""Numbers, times and words from text."""
