"""The inner loops of the ink package: plain Python that Cython compiles, with C types from the `.pxd` files.

Compiled, nothing here checks an index, so callers must pass arrays of the stated shapes. Locals such as
`zero` exist so that the `.pxd` can make them 32-bit floats; a literal would be a double.

The numbers inside the feature formulas only scale the networks' inputs to about -1..1. They are not settings:
the shipped weights and every saved model were trained with them, and changing one spoils those.
"""
