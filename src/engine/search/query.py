"""The query language. Whatever is typed parses: what is not an operator is words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import TypeAlias

from engine._native.content import Field
from engine.text import TextOptions

_QUOTES = '"“”„«»'
_DEEPEST = 16  # Parentheses inside this many are ignored.
_FIELDS = {"title": Field.IN_TITLE, "url": Field.IN_ADDRESS, "anchor": Field.IN_ANCHORS}

may_have_operators = re.compile(f"[{_QUOTES}()*:+-]").search  # Apart from OR.

_LONE_PHRASE = re.compile(f'"([^{_QUOTES}]*)"')
_TOKEN = re.compile(
    rf"""(?x)
    (?P<close> \) )
  | (?: (?<![^\s(]) (?P<sign> \+ | -(?![-\d]) ) )?
    (?: (?P<name> (?i: title | url | anchor | site | lang | before | after ) ) : )?
    (?: (?P<open> \( )
      | [{_QUOTES}] (?P<phrase> [^{_QUOTES}]* ) [{_QUOTES}] (?: ~ (?P<slop> \d{{1,6}} ) )?
      | (?P<bare> (?: [^\s(){_QUOTES}] | (?<=\w) \( [^\s(){_QUOTES}]* \) )+ )
    )
    """
)


@dataclass(frozen=True, slots=True)
class Phrase:
    """One word, or several in a row or within `slop` others of each other."""

    text: bytes
    fields: int = 0  # A bit per field; zero for those that the ranking searches.
    slop: int = 0


@dataclass(frozen=True, slots=True)
class Prefix:
    start: bytes
    fields: int = 0


@dataclass(frozen=True, slots=True)
class Filter:
    name: str
    value: str


@dataclass(frozen=True, slots=True)
class Either:
    options: tuple["Node", ...]


@dataclass(slots=True)
class Group:
    """What stands side by side, by how firmly it is asked for."""

    wanted: list["Node"] = field(default_factory=list)  # Bare words.
    firm: list["Node"] = field(default_factory=list)  # Required, unless any word will do.
    required: list["Node"] = field(default_factory=list)
    excluded: list["Node"] = field(default_factory=list)

    def positives(self) -> list["Node"]:
        return self.wanted + self.firm + self.required

    def extend(self, other: "Group") -> None:
        self.wanted += other.wanted
        self.firm += other.firm
        self.required += other.required
        self.excluded += other.excluded

    def settled(self) -> "Group":
        """Exclusions alone would match nearly everything, so they are taken for words."""
        return self if self.positives() else Group(wanted=self.excluded)

    def as_node(self) -> "Node":
        group = self.settled()
        positives = group.positives()
        return positives[0] if len(positives) == 1 and not group.excluded else group


Node: TypeAlias = Phrase | Prefix | Filter | Either | Group


def parse(query: str, options: TextOptions) -> Group:
    """The tree of a query. `OR` binds more tightly than standing side by side."""
    if lone := _LONE_PHRASE.fullmatch(query):  # The commonest use of an operator, by far.
        return Group(firm=[Phrase(lone[1].encode(errors="replace"))])
    return _Parser(query, options).group(0, 0).settled()


class _Parser:
    def __init__(self, query: str, options: TextOptions) -> None:
        self.tokens: Iterator[re.Match[str]] = _TOKEN.finditer(query)
        self.options = options

    def group(self, fields: int, depth: int) -> Group:
        """Read up to the closing parenthesis or the end."""
        runs: list[list[Group]] = []  # Each is items that OR joins.
        joining = False
        for token in self.tokens:
            if token["close"] and depth:
                break
            if token[0] == "OR" and runs and not joining:
                joining = True
            elif (item := self.item(token, fields, depth)).positives() or item.excluded:
                if joining:
                    runs[-1].append(item)
                else:
                    runs.append([item])
                joining = False
        if joining:
            runs.append([self.words("or", fields)])

        group = Group()
        for run in runs:
            if len(run) == 1:
                group.extend(run[0])
                continue
            either = Either(tuple(item.as_node() for item in run))
            (group.required if is_filter(either) else group.firm).append(either)
        return group

    def item(self, token: re.Match[str], fields: int, depth: int) -> Group:
        name, sign = (token["name"] or "").lower(), token["sign"]
        text = token["phrase"] or token["bare"] or ""
        if name in _FIELDS:
            fields = 1 << _FIELDS[name]
        elif name and (value := _filter_value(name, text)):
            found: list[Node] = [Filter(name, value)]
            return Group(excluded=found) if sign == "-" else Group(required=found)
        elif name:
            text = f"{name} {text}"

        if token["open"]:
            item = self.group(fields, depth + 1) if depth < _DEEPEST else Group()
        elif token["bare"] and text.endswith("*"):
            item = self.prefix(text, fields)
        elif token["phrase"] or sign or name in _FIELDS:
            item = self.phrase(text, fields, int(token["slop"] or 0))
        else:
            item = self.words(text, fields)

        if not (item.positives() or item.excluded):
            return item
        if sign == "-":
            return Group(excluded=[item.as_node()])
        if sign == "+":
            return Group(required=[item.as_node()])
        return Group(firm=[item.as_node()]) if name in _FIELDS else item

    def words(self, text: str, fields: int) -> Group:
        kept = (word for word in self.options.words(text) if word not in self.options.dropped)
        return Group(wanted=[Phrase(word, fields) for word in kept])

    def phrase(self, text: str, fields: int, slop: int) -> Group:
        words = self.options.words(text)
        if self.options.dropped.issuperset(words):
            return Group()
        return Group(firm=[Phrase(b" ".join(words), fields, slop)])

    def prefix(self, text: str, fields: int) -> Group:
        *whole, start = self.options.words(text) or [b""]
        group = self.words(b" ".join(whole).decode(), fields)
        group.wanted += [Prefix(start, fields)] if start else []
        return group


def sought_in(node: Node) -> list[Node]:
    """The leaves that are not excluded."""
    if isinstance(node, Either | Group):
        children = node.options if isinstance(node, Either) else node.positives()
        return [leaf for child in children for leaf in sought_in(child)]
    return [node]


def is_filter(node: Node) -> bool:
    """Whether the node only narrows a search, and has no words."""
    match node:
        case Either(options):
            return all(map(is_filter, options))
        case Group():
            return all(map(is_filter, node.positives()))
    return isinstance(node, Filter)


def _filter_value(name: str, text: str) -> str:
    """The value in its normal form; empty if it is none."""
    if name == "site":
        return text.removeprefix("https://").removeprefix("http://").lstrip("*.")
    if name == "lang":
        found = re.fullmatch(r"([A-Za-z]{2,3})(?:[-_]\w+)*", text)
        return found[1].lower() if found else ""
    found = re.fullmatch(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", text)
    try:
        return date(*(int(part or 1) for part in found.groups())).isoformat() if found else ""
    except ValueError:
        return ""
