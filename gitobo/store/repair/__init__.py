"""What `doctor` checks in the store, and how it repairs the damage that it finds."""
