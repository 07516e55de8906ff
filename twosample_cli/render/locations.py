"""Locations, frequencies and directions as small tables."""

from collections.abc import Iterator
from typing import Any

from twosample_cli.render.text import Section, number, printable
from twosample_cli.result import Result


def location_sections(result: Result) -> Iterator[Section]:
    if result.locations:
        yield _locations(result)
    if result.directions:
        rows = [(str(i), _loadings(d.loadings)) for i, d in enumerate(result.directions, 1)]
        yield Section("Directions", ("#", "Largest loadings"), [*rows], numeric=(0,))


def _locations(result: Result) -> Section:
    waves = result.method == "l1-scf"
    rows: list[tuple[str, ...]] = []
    for rank, location in enumerate(result.locations, 1):
        names = [name for name in location.values if name in location.key_columns]
        place = "\n".join(printable(f"{name} = {number(location.values[name])}") for name in names)
        rows.append(
            (str(rank), place, printable(location.denser_in or ""), f"{location.score:.1f}")
        )
    partial = any(len(own.key_columns) < len(own.values) for own in result.locations)
    return Section(
        "Frequencies, in radians per unit" if waves else "Locations, in the file's units",
        (
            "#",
            "Frequency" if waves else "Location",
            "Stronger in" if waves else "Denser in",
            "Score",
        ),
        rows,
        numeric=(0, 3),
        footer="Only the columns that matter most are shown; --json gives all." * partial,
    )


def _loadings(loadings: Any) -> str:
    largest = sorted(loadings.items(), key=lambda item: -abs(item[1]))[:5]
    clear = ((name, value) for name, value in largest if abs(value) >= 0.005)
    return "\n".join(f"{value:+.2f} {printable(name)}" for name, value in clear)
