"""Files in and out: limits, photos, video, pen drawings, vector formats and saved files."""
