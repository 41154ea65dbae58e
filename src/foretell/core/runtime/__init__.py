"""The threads that jobs run on, and the changes to the process that they need."""
