"""Methods that fit centres."""
