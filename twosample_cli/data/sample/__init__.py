"""Which rows belong to a sample, and which of them are held."""
