"""The command that starts a competition: init."""
