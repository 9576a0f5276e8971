"""Detect face swaps with ICT, ICT-Ref and Face X-ray."""
