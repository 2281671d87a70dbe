"""Measures of a clustering."""
