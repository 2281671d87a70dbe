"""One family a file: its result, then the function that returns it."""
