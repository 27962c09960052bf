"""The board: agents, their shared memory, and the tickets with which they hand work to each other."""
