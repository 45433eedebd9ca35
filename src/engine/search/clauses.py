"""Turns a query's tree into the kernels' clauses, and the program that combines them."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from engine._native.docsets import DocumentSet
from engine._native.plan import Operator, Role, Shape
from engine.errors import InputError
from engine.search.query import Either, Filter, Group, Node, Phrase, Prefix, is_filter

Clause: TypeAlias = tuple[int, bytes, int, int, list[DocumentSet] | None]
Compiled: TypeAlias = tuple[list[Clause], list[int]]
Expand: TypeAlias = Callable[[Prefix | Filter], tuple[list[bytes], list[DocumentSet]]]

# What a match needs: every item; the firm ones, and else any; or any at all.
Need: TypeAlias = Literal["all", "firm", "any"]

MOST_SETS = 32  # Prefixes and filters in one query. Each costs a bit for every document.

_REQUIRED, _OPTIONAL, _SILENT, _EXCLUDED = map(int, Role)  # Plain numbers are quicker to look up.
_EACH_WORD = int(Shape.EACH_WORD)


def compile_words(query: str, need: Need) -> Compiled:
    """The clause of a query that is plain words, which the kernels split for themselves."""
    role = _REQUIRED if need == "all" else _OPTIONAL
    return [(role, query.encode("utf-8", "replace"), _EACH_WORD, 0, None)], []


def compile_tree(root: Group, need: Need, expand: Expand) -> Compiled:
    """The clauses of a query, and its program: empty if their roles say all."""
    required, optional = _split(root, need)
    roles = (_REQUIRED, required), (_OPTIONAL, optional), (_EXCLUDED, root.excluded)
    phrases: list[Clause] = [
        (role, node.text, node.slop, node.fields, None)
        for role, nodes in roles
        for node in nodes
        if isinstance(node, Phrase)
    ]
    if len(phrases) == len(required) + len(optional) + len(root.excluded):
        return phrases, []
    compiler = _Compiler(expand)
    program = compiler.group(root, need, _REQUIRED, _OPTIONAL, _EXCLUDED)
    return compiler.clauses, program


def _split(group: Group, need: Need) -> tuple[list[Node], list[Node]]:
    """The required items and the optional ones."""
    if need == "all":
        return group.positives(), []
    if need == "firm":
        return group.required + group.firm, group.wanted
    return group.required, group.wanted + group.firm


class _Compiler:
    def __init__(self, expand: Expand) -> None:
        self.expand = expand
        self.clauses: list[Clause] = []
        self.sets = 0

    def group(self, group: Group, need: Need, must: int, may: int, must_not: int) -> list[int]:
        """Optional items only add to the score, unless nothing with words is required."""
        required, optional = _split(group, need)
        needed = [self.node(node, must, may) for node in required]
        helpful = [self.node(node, may, may) for node in optional]
        if helpful and all(map(is_filter, required)):
            needed.append(_joined(helpful, Operator.EITHER))
        unwanted = [self.node(node, must_not, _SILENT) for node in group.excluded]
        return _joined([_joined(needed, Operator.BOTH), *unwanted], Operator.WITHOUT)

    def node(self, node: Node, role: int, nested: int) -> list[int]:
        """Add the node's clauses: in `role` if it is one, or else in the role `nested`."""
        match node:
            case Either(options):
                programs = [self.node(option, nested, nested) for option in options]
                return _joined(programs, Operator.EITHER)
            case Group():
                return self.group(node, "all", nested, nested, _SILENT)
            case Phrase(text, fields, slop):
                self.clauses.append((role, text, slop, fields, None))
            case Prefix() | Filter():
                self.sets += 1
                if self.sets > MOST_SETS:
                    raise InputError(f"a query can have at most {MOST_SETS} filters and prefixes")
                words, sets = self.expand(node)
                fields = node.fields if isinstance(node, Prefix) else 0
                self.clauses.append((role, b" ".join(words), Shape.ANY_WORD, fields, sets))
        return [len(self.clauses) - 1]


def _joined(programs: list[list[int]], operator: Operator) -> list[int]:
    """In postfix."""
    joined = programs[0] if programs else []
    for program in programs[1:]:
        joined += [*program, operator]
    return joined
