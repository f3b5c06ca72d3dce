"""Commands on the models in the store: list, combine and remove."""
