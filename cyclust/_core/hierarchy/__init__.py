"""Trees: building, cutting and ordering them."""
