"""Redraws the figures of both papers from the package's own functions.

python -m benchmarks.papers [--data FOLDER] [--out FOLDER] [--only PATTERN] [--trials N]
"""

from pathlib import Path

from benchmarks.papers import l1, rank
from benchmarks.trials import parser_for, wanted

SYNTHETIC = (
    l1.figure_1,
    l1.figure_2,
    l1.figure_3,
    rank.figure_1,
    rank.figure_2,
    rank.figure_3,
    rank.figure_4,
)
REAL = l1.figure_4, l1.table_2, rank.figure_5


def main():
    parser = parser_for(__doc__, 100)
    parser.add_argument("--out", type=Path, default=Path("figures"))
    arguments = parser.parse_args()
    arguments.out.mkdir(exist_ok=True)
    for draw in SYNTHETIC + (REAL if arguments.data else ()):
        name = f"{draw.__module__.rpartition('.')[2]}_{draw.__name__}"
        if wanted(arguments, name) and (figure := draw(arguments)):
            figure.savefig(arguments.out / f"{name}.png", dpi=80)


if __name__ == "__main__":
    main()
