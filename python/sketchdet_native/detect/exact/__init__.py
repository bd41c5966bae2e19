"""The exact matcher, for `rigid=True`: plain gradients, coarse to fine, and a verdict in both directions."""
