"""From trials to numbers: grading each trial, combining metrics and repeats, and comparing runs."""
