"""Networks for images and boards."""
