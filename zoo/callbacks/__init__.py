"""Ablations and diagnostics."""
