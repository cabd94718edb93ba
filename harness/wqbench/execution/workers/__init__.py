"""The processes and clusters that do the work, and their limits of time and memory."""
