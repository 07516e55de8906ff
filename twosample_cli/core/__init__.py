"""Arrays and a generator in, numbers out. Nothing here knows a file, option or terminal."""
