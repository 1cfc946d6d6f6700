"""The words and patterns that the guards know, as data."""
