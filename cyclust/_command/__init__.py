"""The ``cyclust`` command: a thin shell over the library."""
