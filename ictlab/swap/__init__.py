"""Training blends: partners, masks, colour, blending and degradations."""
