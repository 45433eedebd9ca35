"""Which documents hold a word? From the page log to immutable segments, by map and reduce."""
