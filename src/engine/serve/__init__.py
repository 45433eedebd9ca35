"""The search page and the HTTP API, in processes that only ever read."""
