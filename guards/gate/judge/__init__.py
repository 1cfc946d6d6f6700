"""Stage five: rule on each claim."""
