"""Gaussian mixtures: the pass, the update, the loop between them, and its starts."""
