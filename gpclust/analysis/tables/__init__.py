"""A module a table: `compute` gives its rows, `sections` its text, any `findings` its gist."""
