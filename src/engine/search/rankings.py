"""The rankings: what each field is worth, and whether links and duplicates count."""

from typing import Literal, NamedTuple

from engine._native.content import Field
from engine._native.plan import Weights

RankingName = Literal["web", "bm25"]


class Ranking(NamedTuple):
    weights: Weights
    folds: bool


def _weights(by_field: dict[Field, float], prior: float) -> Weights:
    return Weights([by_field.get(field, 0) for field in Field], prior)


_WEB = {
    Field.IN_BODY: 1.0,
    Field.IN_TITLE: 0.4,
    Field.IN_HEADINGS: 0.1,
    Field.IN_ADDRESS: 0.2,
    Field.IN_ANCHORS: 0.5,
}

RANKINGS = {
    "web": Ranking(_weights(_WEB, prior=2.5), folds=True),
    "bm25": Ranking(_weights({Field.IN_BODY: 1.0}, prior=0.0), folds=False),
}
