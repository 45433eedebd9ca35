import json
import re

import pytest

from engine._native.html_events import read_tokens

CONTENTS = {
    "Data state": "data",
    "RCDATA state": "rcdata",
    "RAWTEXT state": "rawtext",
    "Script data state": "script",
    "PLAINTEXT state": "plaintext",
    "CDATA section state": "cdata",
}


def tokens(markup, **options):
    """In html5lib's notation, except that a doctype has no fields: nothing here reads them."""
    found = []

    def receive(kind, text, attributes):
        if kind == "text" and found and found[-1][0] == "Character":
            found[-1][1] += text
        elif kind != "text" or text:
            notation = {
                "start": ["StartTag", text, attributes],
                "empty": ["StartTag", text, attributes, True],
                "end": ["EndTag", text],
                "text": ["Character", text],
                "comment": ["Comment", text],
                "doctype": ["DOCTYPE"],
            }
            found.append(notation[kind])

    read_tokens(markup.encode(), receive, **options)
    return found


def unescaped(value):
    if isinstance(value, list):
        return [unescaped(item) for item in value]
    if isinstance(value, str):
        return re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), value)
    return value


def test_html5lib_cases_give_the_standard_tokens(public_data):
    """Four more cases, under `xmlViolationTests`, are for a tokenizer that must produce XML."""
    passed = lone_surrogates = 0
    for path in (public_data / "html5lib/tokenizer").glob("*.test"):
        for case in json.loads(path.read_text()).get("tests", []):
            markup, output = case["input"], case["output"]
            if case.get("doubleEscaped"):
                markup, output = unescaped([markup, output])
            if re.search("[\ud800-\udfff]", markup):  # UTF-8 cannot hold these.
                lone_surrogates += 1
                continue
            expected = [token[:1] if token[0] == "DOCTYPE" else token for token in output]
            for state in case.get("initialStates", ["Data state"]):
                options = {"content": CONTENTS[state], "last_start": case.get("lastStartTag", "")}
                assert tokens(markup, **options) == expected, case
            passed += 1
    assert (passed, lone_surrogates) == (6802, 4)


def test_tags_references_and_comments():
    assert tokens("<A Href='?a&copy=1' href=b c/>x &notit; &#x80;\r\n<!--y--!></a >") == [
        ["StartTag", "a", {"href": "?a&copy=1", "c": ""}, True],
        ["Character", "x ¬it; €\n"],
        ["Comment", "y"],
        ["EndTag", "a"],
    ]


def test_xml_keeps_cdata_and_bare_ampersands():
    assert tokens("?a&reg=1&amp;<![CDATA[<&amp;>]]>", xml=True) == [
        ["Character", "?a&reg=1&<&amp;>"]
    ]


def test_an_error_in_the_receiver_ends_the_run():
    seen = []

    def receive(kind, text, attributes):
        seen.append(text)
        raise KeyError(text)

    with pytest.raises(KeyError, match="a"):
        read_tokens(b"a<b>c", receive)
    assert seen == ["a"]
