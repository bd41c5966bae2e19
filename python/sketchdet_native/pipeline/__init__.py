"""Many images in, results out: inputs, the ordered parallel run, writers, and Ray Data."""
