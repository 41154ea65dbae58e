"""Stage 7: what is to be forecast. Starts at `joining.with_future`, and then `outlook.outlook_of`."""
