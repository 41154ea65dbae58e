"""How well `foretell anomalies` finds events: on generated series, where its thresholds are set, and on real ones."""
