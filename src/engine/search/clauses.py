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


def compile_query(root: Group, need: Need, expand: Expand) -> Compiled:
    """The clauses of a query, and its program: empty if their roles say all."""
    nodes = root.positives()
    if len(nodes) == 1 and isinstance(lone := nodes[0], Phrase) and not root.excluded:
        return [(Role.REQUIRED, lone.text, lone.slop, lone.fields, None)], []
    compiler = _Compiler(need, expand)
    required, optional = compiler.split(root)
    flat = not any(isinstance(node, Either | Group) for node in required + optional + root.excluded)
    words_are_needed = required and optional and all(map(is_filter, required))
    program = compiler.group(root, Role.REQUIRED, Role.OPTIONAL, Role.EXCLUDED)
    return compiler.clauses, [] if flat and not words_are_needed else program


class _Compiler:
    def __init__(self, need: Need, expand: Expand) -> None:
        self.need = need
        self.expand = expand
        self.clauses: list[Clause] = []
        self.sets = 0

    def split(self, group: Group) -> tuple[list[Node], list[Node]]:
        """The required items and the optional ones."""
        if self.need == "all":
            return group.positives(), []
        if self.need == "firm":
            return group.required + group.firm, group.wanted
        return group.required, group.wanted + group.firm

    def group(self, group: Group, must: Role, may: Role, must_not: Role) -> list[int]:
        """Optional items only add to the score, unless nothing with words is required."""
        required, optional = self.split(group)
        needed = [self.node(node, must, may) for node in required]
        helpful = [self.node(node, may, may) for node in optional]
        if helpful and all(map(is_filter, required)):
            needed.append(_joined(helpful, Operator.EITHER))
        unwanted = [self.node(node, must_not, Role.SILENT) for node in group.excluded]
        return _joined([_joined(needed, Operator.BOTH), *unwanted], Operator.WITHOUT)

    def node(self, node: Node, role: Role, nested: Role) -> list[int]:
        """Add the node's clauses: in `role` if it is one, or else in the role `nested`."""
        match node:
            case Either(options):
                return _joined(
                    [self.node(each, nested, nested) for each in options], Operator.EITHER
                )
            case Group():
                outer = self.need
                self.need = "any" if outer == "any" and role == Role.OPTIONAL else "all"
                program = self.group(node, nested, nested, Role.SILENT)
                self.need = outer
                return program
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
