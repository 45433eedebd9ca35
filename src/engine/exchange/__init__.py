"""How do documents get in and out? Folders, WARC and JSON Lines; BEIR queries and TREC runs."""
