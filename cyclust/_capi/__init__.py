"""The bodies of the C API: from its options and pointers to the core."""
