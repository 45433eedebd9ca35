import random
import struct
from zlib import crc32

import pytest

from engine import DamagedError, FormatError
from engine._native.strings import Strings
from engine.store.container import Container, write_container


@pytest.fixture
def written(tmp_path):
    rng = random.Random(1)
    chunks = [rng.randbytes(size) for size in (0, 1, 32767, 70_000, 32768, 5)]
    with write_container(tmp_path / "file") as out:
        out.add("small", b"abc")
        out.add("large", *chunks)
        out.add_strings("names", [Strings.of(["a", "bc"]), Strings.of([]), Strings.of(["", "d"])])
        out.notes["answer"] = 42
    return tmp_path / "file", b"".join(chunks)


def test_sections_strings_and_notes_read_back_even_after_the_file_is_deleted(written):
    path, large = written
    container = Container(path)
    path.unlink()
    assert (container["small"].read(), container["large"].read()) == (b"abc", large)
    assert list(container.strings("names")) == [b"a", b"bc", b"", b"d"]
    assert container.string("names", 1) == b"bc"
    assert container.notes == {"answer": 42}


def test_any_flipped_bit_or_cut_is_an_error_that_names_the_file(written):
    path, rng = written[0], random.Random(2)
    sound = path.read_bytes()
    for at in [*rng.sample(range(len(sound)), 100), *range(len(sound) - 300, len(sound)), 0]:
        flipped = bytearray(sound)
        flipped[at] ^= 1 << rng.randrange(8)
        for spoiled in (flipped, sound[:at]):
            path.unlink()
            path.write_bytes(spoiled)
            with pytest.raises(DamagedError, match=f"{path}.*--rebuild"):
                Container(path).verify()


def test_only_the_blocks_that_are_read_are_verified(written):
    path, large = written
    spoiled = bytearray(path.read_bytes())
    spoiled[100_000] ^= 1
    path.write_bytes(spoiled)
    container = Container(path)
    assert container["large"].read(0, 50_000) == large[:50_000]
    with pytest.raises(DamagedError):
        container["large"].read(99_000, 100_000)


def test_a_newer_version_is_refused(written):
    path = written[0]
    data = path.read_bytes()
    size = struct.unpack("<I", data[-16:-12])[0]
    path.write_bytes(
        data[:-12] + struct.pack("<II", crc32(data[-16 - size : -16], 9), 9) + data[-4:]
    )
    with pytest.raises(FormatError, match="version 9"):
        Container(path)


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), write_container(tmp_path / "file") as out:
        out.add("part", b"abc", bytes(1 // 0))
    assert not list(tmp_path.iterdir())
