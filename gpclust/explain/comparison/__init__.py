"""What changed from one model to the next: its tables, and its page."""
