"""Generated scenes: layered, textured shapes seen through a simulated camera."""
