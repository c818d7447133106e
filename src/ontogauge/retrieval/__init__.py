"""Text vectorization, nearest neighbor search and the linear algebra that all layers share."""
