"""The one door: whatever users pass comes in here, and leaves checked."""
