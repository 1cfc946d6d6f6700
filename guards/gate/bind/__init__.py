"""Stage three: tie a claim to the evidence that speaks of the same thing."""
