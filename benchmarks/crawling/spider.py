"""Scrapy at its fastest: broad-crawl settings, uvloop and one XPath. It stores nothing.

Arguments: a JSON object of further settings, then seeds. It stays on the seeds' hosts, and prints
the pages that it fetched.
"""

import gc
import json
import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

import scrapy
from lxml import etree
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import IGNORED_EXTENSIONS

TUNED = {
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "CONCURRENT_REQUESTS": 64,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "COOKIES_ENABLED": False,
    "DEPTH_PRIORITY": 1,
    "LOG_LEVEL": "ERROR",
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "REFERER_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "RETRY_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    "SCHEDULER_DISK_QUEUE": "scrapy.squeues.PickleFifoDiskQueue",
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "METAREFRESH_ENABLED": False,
    "DOWNLOADER_STATS": False,
    "HTTPPROXY_ENABLED": False,
    "MEMUSAGE_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}
_HREFS = etree.XPath("//a/@href", smart_strings=False)
_NOT_PAGES = tuple(f".{suffix}" for suffix in IGNORED_EXTENSIONS)


class Links(scrapy.Spider):
    """Follows links. Its own set of seen URLs spares it a Request object for each repeat."""

    name = "links"
    pages = 0

    def __init__(self, seeds: list[str]) -> None:
        super().__init__()
        self.seeds = seeds
        self.hosts = {urlsplit(seed).netloc for seed in seeds}
        self.seen = set(seeds)

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for seed in self.seeds:
            yield scrapy.Request(seed, dont_filter=True)

    def parse(self, response: Any) -> Iterator[scrapy.Request]:  # noqa: ANN401
        if not isinstance(response, scrapy.http.HtmlResponse):
            return
        Links.pages += 1
        tree = etree.HTML(response.body)  # Without the selector's own look at the page.
        hrefs = [] if tree is None else _HREFS(tree)
        for href in {href.partition("#")[0] for href in hrefs}:
            try:
                url = urljoin(response.url, href)
            except ValueError:
                continue
            if url not in self.seen:
                self.seen.add(url)
                is_ours = url.startswith("http") and urlsplit(url).netloc in self.hosts
                if is_ours and not url.endswith(_NOT_PAGES):
                    yield scrapy.Request(url, dont_filter=True)


if __name__ == "__main__":
    process = AsyncCrawlerProcess(TUNED | json.loads(sys.argv[1]))
    process.crawl(Links, seeds=sys.argv[2:])
    gc.freeze()
    gc.set_threshold(20_000)
    process.start()
    print(Links.pages)
