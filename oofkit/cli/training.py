"""Commands that fit and apply base models: train and predict."""
