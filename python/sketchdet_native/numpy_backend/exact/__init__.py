"""The exact matcher's kernels, a module for each stage of cpp/exact, whose headers explain them.

The pyramid, the responses and the scan give the same bits as the C++. The other stages agree to rounding.
"""
