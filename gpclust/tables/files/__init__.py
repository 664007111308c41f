"""Files to typed columns, and those to a table of features."""
