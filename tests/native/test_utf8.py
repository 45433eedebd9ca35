import random

from engine._native.utf8 import is_utf8


def test_agrees_with_pythons_decoder():
    edges = [bytes([byte]) for byte in b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xed\xf0\xf4\xf5"]
    pieces = [*edges, b"a", b"a" * 15, b"a" * 40, *(c.encode() for c in "é図😀")]
    generator = random.Random(1)
    for _ in range(100_000):
        text = b"".join(generator.choices(pieces, k=generator.randrange(6)))
        assert is_utf8(text) == (text.decode(errors="ignore").encode() == text), text
