from engine._native.plan import Collection, Weights
from engine._native.topk import _Clause

def count(
    collection: Collection,
    clauses: list[_Clause],
    program: list[int],
    weights: Weights,
    fold: bool,
    most_counted: int,
    budget: int = ...,
) -> tuple[int, bool]: ...
