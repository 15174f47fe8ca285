"""Labelled images. Batches are `(images, labels)` with images as `(B, C, H, W)` floats."""
