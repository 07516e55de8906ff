"""The L1 mean-embedding and smooth-characteristic-function tests (Scetbon and Varoquaux 2019)."""
