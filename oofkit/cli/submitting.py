"""Commands about submissions: submission, average and note."""
