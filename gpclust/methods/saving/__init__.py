"""Model files: versioned JSON that holds data and no code."""
