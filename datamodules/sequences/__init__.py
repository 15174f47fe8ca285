"""Sequences with a label each, or with a label for each word."""
