"""The failures that users see. A message names the cause and, where there is one, the remedy."""


class TwosampleError(Exception):
    """The test could not be completed."""

    exit_status = 1


class InputError(TwosampleError, ValueError):
    """The data or the options cannot be used."""

    exit_status = 2


class ConvergenceError(TwosampleError, RuntimeError):
    """A solver stopped short of its tolerance, so there is no number to report."""
