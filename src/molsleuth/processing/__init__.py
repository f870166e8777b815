"""Signal processing, which knows no file format: a FID to a spectrum, and that to peaks."""
