"""A table as it was given: columns of cells, whose meaning is not yet decided."""
