"""Choosing the columns to measure in. Labels, the seed and the order of rows have no say."""
