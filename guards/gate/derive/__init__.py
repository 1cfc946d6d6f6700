"""Stage four: work out a value that no result shows."""
