"""One module a family of jobs."""
