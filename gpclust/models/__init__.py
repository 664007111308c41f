"""What a method and a fitted model offer to the rest of gpclust."""
