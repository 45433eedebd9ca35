"""Seeded collections whose words are spread as in real text, and ways to index them."""

import itertools
import random

from engine import Engine

VOCABULARY = ["the", "of", *(f"w{rank}" for rank in range(2, 1500))]
_CUMULATIVE = list(itertools.accumulate(1 / rank**1.1 for rank in range(1, len(VOCABULARY) + 1)))


def words(rng, count):
    return rng.choices(VOCABULARY, cum_weights=_CUMULATIVE, k=count)


def record(rng, number):
    """Mostly short; now and then empty, long, or one word hundreds of times."""
    text = words(rng, rng.choice([0, 3, 8, 8, 8, 20, 20, 60, 60, 300 * (rng.random() < 0.2)]))
    if rng.random() < 0.005:
        text += words(rng, 1) * rng.choice([127, 128, 129, 700])
    title = words(rng, rng.choice([0, 0, 2, 5]))
    return {"id": f"d{number:05d}", "title": " ".join(title), "text": " ".join(text)}


def fill(folder, seed, count, rounds=1, **settings):
    """An engine with a segment per round, later ones replacing and removing; and its records."""
    rng = random.Random(seed)
    engine, records = Engine(folder, **settings), {}
    numbers = rng.sample(range(count), count)
    for round_ in range(rounds):
        replaced = rng.sample(numbers, count // 50) if round_ else []
        added = [record(rng, number) for number in numbers[round_::rounds] + replaced]
        engine.add(added)
        records |= {each["id"]: each for each in added}
        if round_:
            removed = rng.sample(sorted(records), count // 40)
            engine.remove(removed)
            records = {id_: each for id_, each in records.items() if id_ not in removed}
        engine.index(merge=False)
    return engine, records


def page(title, body, *links, head=""):
    """HTML, with a link for each (address, anchor)."""
    anchors = "".join(f'<p>See <a href="{href}">{anchor}</a> too.</p>' for href, anchor in links)
    return f"<!doctype html><title>{title}</title>{head}<main><p>{body}</p>{anchors}</main>"


def write_site(folder, pages):
    for name, html in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(html, encoding="utf-8")
    return folder


def linked_pages(seed, count):
    """A site with headings, skewed links and some copies, by file name."""
    rng = random.Random(seed)
    pages = {}
    for number in range(count):
        links = [
            (f"p{int(count * rng.random() ** 3)}.html", " ".join(words(rng, 2)))
            for _ in range(rng.randrange(6))
        ]
        heading = f"<h2>{' '.join(words(rng, 2))}</h2>"
        body = heading + " ".join(words(rng, rng.choice([10, 40, 200])))
        html = page(" ".join(words(rng, 3)), body, *links)
        is_copy = number and rng.random() < 0.1
        pages[f"p{number}.html"] = pages[f"p{rng.randrange(number)}.html"] if is_copy else html
    return pages


def ids(results):
    return [hit.id for hit in results]
