"""One filter language for items, tickets and memories: its parser, its SQL, and what a filter finds."""
