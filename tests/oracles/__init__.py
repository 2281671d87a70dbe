"""Naive NumPy versions of the algorithms, straight from their definitions. No cyclust here."""
