"""Guards on the course of a turn: promises, loops, repeated effects and unfinished work."""
