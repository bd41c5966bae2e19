"""From contours to a tree of parts, their joints and their segments."""
