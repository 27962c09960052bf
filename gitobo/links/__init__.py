"""Links from the commits of the code to the items and tickets that they were made for."""
