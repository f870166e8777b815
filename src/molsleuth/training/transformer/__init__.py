"""The IR transformer: an encoder-decoder from a formula and a spectrum to SMILES."""
