"""SMILES as the IR transformer writes it: its tokens, and the rules that keep it valid."""
