"""Which documents answer a query best? The query language, ranking, results and snippets."""
