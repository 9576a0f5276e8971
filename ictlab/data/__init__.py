"""Prepared face sets, drawn faces, LFW and benchmark layouts."""
