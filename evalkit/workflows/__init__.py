"""Jobs that span several stages."""
