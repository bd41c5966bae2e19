"""The model of Sadovnik and Chen: trees of parts, and the networks that rescore and name their matches."""
