"""From an object in a photo to contours."""
