"""Small dense linear algebra, which NumPy does not offer at C level."""
