import random
from array import array
from collections import Counter

from engine._native.anchors import LinkJoiner, pack_links
from engine._native.strings import Strings


def test_joining_links_equals_its_naive_twin():
    rng, pages = random.Random(1), 300
    urls = [f"http://site.test/{number}" for number in range(pages + 50)]
    links = [
        [
            (int(len(urls) * rng.random() ** 4), rng.choice("ffn"), rng.choice(["", *"abcdefghé"]))
            for _ in range(40)
        ]
        for _ in range(pages)
    ]
    lines = (
        "".join(f"{urls[to]}\t{flag}\t{text}\taround\n" for to, flag, text in own) for own in links
    )
    numbers = array("I", range(pages))
    joiner = LinkJoiner(Strings.of(urls[:pages]).hashes(), numbers)
    joiner.add(Strings.of(pack_links(text.encode()) for text in lines), numbers, numbers)

    kept = [
        (source, to, text)
        for source, own in enumerate(links)
        for to, flag, text in own
        if flag == "f" and source != to < pages
    ]
    sources, targets = (memoryview(ends).cast("I") for ends in joiner.take_edges())
    assert list(zip(sources, targets, strict=True)) == [link[:2] for link in kept]
    for page, anchors in enumerate(joiner.take_anchors(pages)):
        uses = Counter(text.encode() for _, to, text in kept if to == page and text)
        repeats = sorted((-min(count.bit_length(), 4), text) for text, count in uses.items())
        assert anchors == b"".join((text + b"\xfe") * -count for count, text in repeats)
