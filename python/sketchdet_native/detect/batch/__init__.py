"""One detector over a stream of images, on all cores."""
