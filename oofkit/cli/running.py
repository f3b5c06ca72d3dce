"""Commands that do every step: run and demo."""
