"""Groups of pages with the same main text, or nearly.

Fingerprints only propose. A page joins a group when the Jaccard similarity of its shingles and
those of the group's leader is at least 0.9, so small differences never add up along a chain.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from engine._native.shingles import Leaders
from engine._native.strings import Strings
from engine.errors import InputError
from engine.similarity.hamming import nearest_earlier

Rows = NDArray[np.uint32]

RADIUS = 8  # Bits. At a similarity of 0.9, fingerprints differ in 6.6 on average.
CANDIDATES = 16  # The most leaders that a page is compared with.
PATIENCE = 256  # Near fingerprints that each table looks at for a page.
BATCH_ROWS = 128  # The most texts that are read at once.
KEPT_BYTES = 64 << 20  # Past this, leaders' shingles are dropped, and read again if needed.


def group(
    fingerprints: NDArray[np.uint64], digests: NDArray[np.uint64], read: Callable[[Rows], Strings]
) -> Rows:
    """For each row, the first row of its group: itself, if it has no earlier copy.

    `fingerprints` are the simhashes of the texts and `digests` hashes of their exact bytes.
    `read` returns the texts of some ascending rows; it is asked only for likely near copies.
    """
    if len(fingerprints) != len(digests):
        raise InputError("every row needs one fingerprint and one digest")
    _, firsts, text_of = np.unique(digests, return_index=True, return_inverse=True)
    originals = np.sort(firsts).astype(np.uint32)
    leader_of = np.arange(len(digests), dtype=np.uint32)
    near = _verify(_candidates(fingerprints[originals]), lambda rows: read(originals[rows]))
    leader_of[originals] = originals[near]
    return leader_of[firsts[text_of]]


def _candidates(fingerprints: NDArray[np.uint64]) -> Rows:
    """For each row, the earlier rows that it may be a copy of, then itself."""
    candidates = nearest_earlier(fingerprints, RADIUS, CANDIDATES, PATIENCE)
    # In a cluster too large to search fully, many rows see no earlier one, and each would lead a
    # group of its own. They are far fewer than the cluster, so they can look for one another.
    alone = candidates[:, 0] == np.arange(len(candidates))
    wanted = np.zeros(len(candidates), bool)
    wanted[candidates[~alone]] = True
    heads = np.flatnonzero(alone & wanted)
    if len(heads):
        candidates[heads] = heads[_candidates(fingerprints[heads])]
    return candidates


def _verify(candidates: Rows, read: Callable[[Rows], Strings]) -> Rows:
    leader_of = np.arange(len(candidates), dtype=np.uint32)
    leaders = Leaders(leader_of)
    for rows in _batches(leader_of[candidates[:, 0] != leader_of]):
        leaders.trim(KEPT_BYTES)
        for lacking in _batches(leaders.lacking(np.setdiff1d(leader_of[candidates[rows]], rows))):
            leaders.settle(lacking, read(lacking), lacking[:, np.newaxis])
        leaders.settle(rows, read(rows), candidates[rows])
    return leader_of


def _batches(rows: Rows) -> list[Rows]:
    return [rows[start : start + BATCH_ROWS] for start in range(0, len(rows), BATCH_ROWS)]
