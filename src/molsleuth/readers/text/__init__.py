"""Text of any kind: typed, pasted, piped in or saved as a file."""
