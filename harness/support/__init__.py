"""Plumbing that knows nothing of agents."""
