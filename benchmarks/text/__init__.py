"""What the search benchmarks share: plain-text corpora, queries, and the contenders."""
