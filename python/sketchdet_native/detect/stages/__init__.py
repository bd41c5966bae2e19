"""The chain of stages from a photo to detections. It is written once and serves both backends."""
