"""Commands for teams: add, check, push and pull."""
