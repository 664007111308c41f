"""Rules as text, Python, SQL or a formula. Each gives a row its label or none, never another."""
