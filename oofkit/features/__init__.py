"""Scikit-learn transformers for raw tables. In a pipeline, each is fitted inside the fold."""
