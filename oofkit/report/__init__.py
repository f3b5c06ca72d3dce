"""Explaining an ensemble: one computed summary for the page and for JSON, and comparisons."""
