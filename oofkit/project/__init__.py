"""From a user's files to a competition: what `init` decides, and how the data is loaded again."""
