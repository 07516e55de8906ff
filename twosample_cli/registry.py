"""The one registration of a test: it makes the command, the function and the contract tests."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str  # of `methods`; it holds a `Method` under the function's name in capitals
    summary: str


REGISTRY = {
    "compare": Entry("compare", "Say whether samples differ, how much, and where."),
    "changepoint": Entry("changepoint", "Find when a series changed, and in which columns."),
    "monitor": Entry("monitor", "Say which batches are unusual beside a reference."),
    "l1_me": Entry("l1", "Test at learned locations, and show where one is denser."),
    "l1_scf": Entry("l1", "Test at learned frequencies, for fine structure."),
    "rank_energy": Entry("rank_energy", "Compare exact multivariate ranks."),
    "soft_rank": Entry("soft_rank", "Compare smoothed multivariate ranks."),
    "projected": Entry("projected", "Learn the directions that differ, and test along them."),
    "mmd": Entry("mmd", "The classic kernel test, as a baseline."),
}
