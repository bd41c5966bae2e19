"""The ink model's inner loops: plain Python that Cython compiles, with its C types in the `.pxd` beside it.

Nothing here checks an index, so callers pass arrays of the stated shapes.
"""
