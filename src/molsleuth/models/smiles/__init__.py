"""SMILES as the IR transformer writes it: its tokens, and the grammar that keeps it valid."""
