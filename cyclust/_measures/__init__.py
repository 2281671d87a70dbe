"""The functions of ``cyclust.metrics``, one kind a file."""
