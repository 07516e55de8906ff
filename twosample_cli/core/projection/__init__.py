"""Finding the few directions along which two samples differ."""
