"""A folder for each family of models, and a file for each model."""
