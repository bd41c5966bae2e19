"""The page reader: one network over all strokes, whose outputs become groups and the ends of arrows."""
