"""The search for plain rules, each of whose conditions is on one column."""
