"""Numbers from a network and evidence."""
