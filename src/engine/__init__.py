"""Engine: a web search engine for one machine."""
