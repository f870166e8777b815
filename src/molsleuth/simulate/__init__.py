"""IR spectra from a force field, and their transfer to the look of measured ones."""
