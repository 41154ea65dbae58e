"""Arguments in, calls to the API, terminal output."""
