"""Files, DataFrames and arrays in, encoded samples out."""
