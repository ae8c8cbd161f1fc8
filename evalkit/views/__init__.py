"""What a person sees: widgets, static HTML and the command line."""
