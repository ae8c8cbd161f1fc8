"""Trying metric code before anyone relies on it: by reading it, on real trials, and on damaged copies of them."""
