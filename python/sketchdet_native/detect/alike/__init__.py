"""Finds things of a kind by their look, as a photo of one shows it."""
