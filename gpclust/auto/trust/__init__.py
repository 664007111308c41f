"""How far to trust a labelling of rows, however it was found."""
