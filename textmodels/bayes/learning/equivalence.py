"""Which arcs point the same way in all graphs that fit the rows equally well."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Arc = tuple[int, int]


def compelled_arcs(parents: list[list[int]], is_fixed: NDArray[np.bool_]) -> set[Arc]:
    """Those of v-structures, those of `is_fixed[child, parent]`, and what the rules of Meek (1995) add.

    Only knowledge can call for his fourth rule. Without it, such an arc is left undecided.
    """
    arcs = {(parent, child) for child, own in enumerate(parents) for parent in own}
    joined = arcs | {(child, parent) for parent, child in arcs}
    compelled = {
        (a, b) for a, b in arcs if is_fixed[b, a] or any(c != a and (a, c) not in joined for c in parents[b])
    }

    def follows(a: int, b: int) -> bool:
        sources = [c for c in parents[b] if (c, b) in compelled and (a, c) in joined]
        return (
            any((c, a) in compelled and (c, b) not in joined for c in parents[a])
            or any((a, c) in compelled for c in sources)
            or any(pair not in joined for pair in combinations(sources, 2) if _is_open(a, pair, compelled))
        )

    while more := {arc for arc in arcs - compelled if follows(*arc)}:
        compelled |= more
    return compelled


def _is_open(variable: int, others: tuple[int, int], compelled: set[Arc]) -> bool:
    return not any((other, variable) in compelled for other in others)
