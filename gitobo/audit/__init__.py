"""Reading and checking the state's history: `log`, `undo`, `verify`, `audit`, `why` and `blame`."""
