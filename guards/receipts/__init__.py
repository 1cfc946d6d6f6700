"""Tool calls and their results, each read once."""
