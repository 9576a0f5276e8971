"""Weight files, and running them fast."""
