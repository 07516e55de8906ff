"""A result as a table, JSON, a picture or a page. Nothing here computes a statistic."""
