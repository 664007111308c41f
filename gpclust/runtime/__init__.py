"""What every other package builds on: compilation, threads, digests, files and errors."""
