"""What the crawling benchmarks share: a closed network, a generated web, and the peers."""
