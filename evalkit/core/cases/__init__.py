"""Reading test cases from the files and tables in which people keep them."""
