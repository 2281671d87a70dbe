"""The algorithms: pointers only, no Python objects, no GIL."""
