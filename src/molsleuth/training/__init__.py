"""PyTorch networks, their data and their export; the only place that imports torch."""
