"""Figures and self-contained HTML pages, drawn from run folders alone."""
