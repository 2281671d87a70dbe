"""Selection, stability and comparison, on top of the methods and metrics."""
