"""What studies measure directly, and the models and data that only they need."""
