"""What every benchmark needs: a corpus, a server, clocks and tables."""
