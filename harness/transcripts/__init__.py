"""Reads conversations that were held elsewhere."""
