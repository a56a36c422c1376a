"""The built-in selector models, and what they share."""
