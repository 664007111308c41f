"""Each file format, brought to named columns of cells. Nothing here decides what they mean."""
