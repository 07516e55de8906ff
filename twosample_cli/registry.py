"""The one registration of a test: it makes the command, the function and the contract tests."""

# The function's name, and the module of `methods` that holds a `Method` of that name in capitals.
REGISTRY = {
    "compare": "compare",
    "changepoint": "changepoint",
    "l1_me": "l1",
    "l1_scf": "l1",
    "rank_energy": "rank_energy",
    "soft_rank": "soft_rank",
    "projected": "projected",
    "mmd": "mmd",
}
