"""Files and frames, to a schema, to features."""
