"""Which columns are tested, and as what."""
