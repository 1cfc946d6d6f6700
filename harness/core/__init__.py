"""One conversation: its hooks, its decisions, and the driver that every adapter runs on."""
