"""The search for a model's best settings. Only `sampling` and `study` need Optuna."""
