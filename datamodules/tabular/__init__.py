"""Rows of numbers and categories, with a target that is a number or a class."""
