"""The commands that teach and edit a fit, and that compare it with the next."""
