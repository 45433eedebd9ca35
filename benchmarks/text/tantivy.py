"""tantivy, with positions and stored text. Its Python binding does not prune.

Run as a module with a corpus and a folder, it builds an index, and prints the CPU seconds that
Python spent handing over the documents.
"""

import sys
import time
from pathlib import Path

from tantivy import DocAddress, Document, Index, Query, SchemaBuilder, SnippetGenerator

from benchmarks.harness.report import progress
from benchmarks.harness.work import cached
from benchmarks.text.corpora import documents
from benchmarks.text.workload import Batch, Micros, time_each

HEAP_BYTES = 2_000_000_000  # Enough for one segment, so that nothing is merged.


def build(corpus: str, folder: Path) -> None:
    """Index a corpus on one thread, which takes the least CPU time."""
    progress(f"tantivy is indexing the {corpus}")
    schema = SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="whitespace")
    writer = Index(schema.build(), str(folder)).writer(HEAP_BYTES, num_threads=1)
    for text in documents(corpus):
        document = Document()
        document.add_text("text", text)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


class Tantivy:
    """The best documents, and on request their snippets too."""

    warm_up_passes = 0

    def __init__(self, corpus: str, *, snippets: bool = False) -> None:
        self._index = Index.open(str(cached(f"tantivy/{corpus}", lambda to: build(corpus, to))))
        self._schema = self._index.schema
        self._searcher = self._index.searcher()
        self._finish = self._snippets if snippets else self._top

    def time(self, batch: Batch, limit: int) -> Micros:
        parse, finish, every_word = self._index.parse_query, self._finish, batch.kind == "all"
        return time_each(
            lambda query: finish(parse(query, ["text"], conjunction_by_default=every_word), limit),
            batch.typed(),
        )

    def _top(self, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
        return self._searcher.search(query, limit, count=False).hits

    def _snippets(self, query: Query, limit: int) -> list[str]:
        generator = SnippetGenerator.create(self._searcher, query, self._schema, "text")
        stored = (self._searcher.doc(address) for _, address in self._top(query, limit))
        return [generator.snippet_from_doc(document).fragment() for document in stored]


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]))
    print(time.thread_time())
