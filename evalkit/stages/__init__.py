"""The six stages. Each reads and writes workspace files, and none imports another."""
