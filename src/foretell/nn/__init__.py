"""Layers, losses and the training loop: arrays only, no dates or tables."""
