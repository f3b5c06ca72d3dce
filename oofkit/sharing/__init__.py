"""Other people's models: taking in their files, checking them, and exchanging stores."""
