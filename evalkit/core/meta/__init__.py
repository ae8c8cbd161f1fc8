"""Evaluating evaluations."""
