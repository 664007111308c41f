"""Model files, pickles, checkpoints and results, in every format that has been released."""
