"""The photo detector: its options, templates, stages and results."""
