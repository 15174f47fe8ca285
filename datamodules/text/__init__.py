"""Running text for language models, and sentence pairs for translation."""
