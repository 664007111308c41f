"""The search for rules that test evolved sums of columns. They are grown as a tree."""
