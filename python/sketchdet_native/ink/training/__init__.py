"""Learning models and recognisers from a user's drawings."""
