"""Looking for steps and bends on top of the background."""
