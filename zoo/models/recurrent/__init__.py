"""Networks that read a token at a time."""
