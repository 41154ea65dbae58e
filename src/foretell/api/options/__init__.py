"""From the keywords of a call to what it runs with: the numbers that are wanted, the model and the task."""
