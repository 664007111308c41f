"""What a user can tell the default: demands, named rows, edits, and last month's segments."""
