"""Models that change what another model sees."""
