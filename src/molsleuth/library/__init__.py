"""Build, store and open libraries of structures."""
