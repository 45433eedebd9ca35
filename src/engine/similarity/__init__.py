"""Which pages say the same: fingerprints, a search by Hamming distance, and groups."""
