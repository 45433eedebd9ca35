"""Engine beside its peers: `python -m benchmarks NAME [options]`.

A benchmark is a module in this folder with a click command called `main`. What they share is in
the subpackages.
"""
