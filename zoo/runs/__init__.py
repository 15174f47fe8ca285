"""One run: its command line, its folder, its checkpoints and its W&B mirror."""
