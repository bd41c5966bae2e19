"""From a picture of a drawing, or from pen strokes, to contours."""
