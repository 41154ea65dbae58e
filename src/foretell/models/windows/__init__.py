"""Series as windows of scaled numbers, which the tabular and the neural models share."""
