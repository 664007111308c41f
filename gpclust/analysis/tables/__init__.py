"""The tables that `catalog` lists. Each is a `Table`: its rows, its text and its findings."""
