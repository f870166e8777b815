"""Run the trained networks."""
