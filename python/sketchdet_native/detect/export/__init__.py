"""Detections as records, masks and the types of other libraries."""
