"""Which rows hang together.

Taking rows for independent fails only where both the values and the samples cluster along one key.
So each rule measures how a key moves the difference between the samples, not the values alone.
"""
