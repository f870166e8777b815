"""One module a format, from a file or text to `Evidence`."""
