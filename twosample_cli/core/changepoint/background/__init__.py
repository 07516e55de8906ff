"""What is no change: wild rows, cycles, a variance that follows the level, and memory."""
