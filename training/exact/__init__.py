"""Fits the weights of the exact matcher's score."""
