"""Arrays to pointers, status codes to exceptions."""
