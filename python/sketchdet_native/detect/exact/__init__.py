"""The exact matcher, for `rigid=True`. This package teaches its models, and cpp/exact searches with them."""
