"""Judges a rigid object that has been found: how far it departs from good ones, and where."""
