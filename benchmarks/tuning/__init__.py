"""foretell tune beside Optuna over Keras."""
