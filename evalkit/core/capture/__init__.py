"""Getting spans out of an agent that was not written to give them."""
