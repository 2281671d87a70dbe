"""The hot loops, each built once per instruction set and precision."""
