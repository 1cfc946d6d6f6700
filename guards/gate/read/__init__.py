"""Stage one: read the claims of an answer. It sees no record."""
