"""Face X-ray, and the plain classifier that it is compared with."""
