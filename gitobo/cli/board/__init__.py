"""The commands on tickets, memory and agents."""
