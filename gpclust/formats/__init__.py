"""What a method and a fitted model offer, and model files: JSON that holds data and no code."""
