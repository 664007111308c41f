"""Programs, breeding, the generation loop, the interpreter and formula text. No clustering."""
