"""Stage two: find what the record holds about a claim."""
