"""Whole runs with their reports, sweeps of them, and studies."""
