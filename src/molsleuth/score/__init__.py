"""How well a candidate fits the evidence, and how probable it is."""
