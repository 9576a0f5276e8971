"""Read a photo or video, find landmarks, align."""
