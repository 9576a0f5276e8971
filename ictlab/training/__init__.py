"""Recipes, batches, objectives, checkpoints and the one training loop."""
