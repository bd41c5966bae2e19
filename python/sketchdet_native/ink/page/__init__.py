"""The page network, and the steps that turn its outputs into groups, closed shapes and arrows' ends."""
