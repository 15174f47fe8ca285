"""Graphs whose nodes have features, and some a label."""
