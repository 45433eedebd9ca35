import pytest

from engine.config import Settings
from engine.crawl.scope import EXCLUDED, NOT_INCLUDED, OUTSIDE, TOO_DEEP, Rules, Scope


@pytest.mark.parametrize(
    ("settings", "url", "objection"),
    [
        ({}, "https://www.shop.co.uk/docs/a/b", ""),
        ({}, "http://www.shop.co.uk/docs", ""),
        ({}, "https://www.shop.co.uk/docs-old/", OUTSIDE),
        ({}, "https://www.shop.co.uk:8443/docs/", OUTSIDE),
        ({"scope": "host"}, "https://www.shop.co.uk/blog", ""),
        ({"scope": "host"}, "https://www.shop.co.uk.example/", OUTSIDE),
        ({"scope": "domain"}, "https://help.shop.co.uk/", ""),
        ({"scope": "domain"}, "https://other.co.uk/", OUTSIDE),
        ({"scope": "web"}, "https://other.co.uk/", ""),
        ({"exclude": ["*/v1/*"]}, "https://www.shop.co.uk/docs/api/v1/a/b", EXCLUDED),
        ({"exclude": ["/docs/café/*"]}, "https://www.shop.co.uk/docs/caf%C3%A9/a", EXCLUDED),
        ({"exclude": ["v1"]}, "https://www.shop.co.uk/docs/v1/", ""),
        ({"include": ["*.html"]}, "https://www.shop.co.uk/docs/a.pdf", NOT_INCLUDED),
        ({"include": ["*.html"]}, "https://www.shop.co.uk/a.html", OUTSIDE),
        ({"max_depth": 2}, "https://www.shop.co.uk/docs/a", TOO_DEEP),
    ],
)
def test_the_rules_decide_what_is_in_scope(settings, url, objection):
    scope = Scope()
    scope.add("https://www.shop.co.uk/docs/", Rules.of(Settings().override(settings)))
    assert scope.objection(url, depth=3) == objection
