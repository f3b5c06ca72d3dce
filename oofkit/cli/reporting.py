"""Commands that explain: compare and report."""
