"""The HTML report of one fit: a single file, with no script and nothing to fetch."""
