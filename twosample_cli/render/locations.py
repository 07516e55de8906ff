"""Locations, frequencies and directions as small tables."""

from collections.abc import Iterator, Mapping, Sequence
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
    waves, locations = result.method == "l1-scf", result.locations
    real = not waves and all(own.example for own in locations)
    columns = {
        "#": [str(rank) for rank in range(1, len(locations) + 1)],
        "Frequency" if waves else "A row there" if real else "Location": [
            _cells(own.example or {} if real else own.values, own.key_columns) for own in locations
        ],
        "Share of rows": [
            " / ".join(f"{100 * share:.1f}%" for share in own.shares or ()) for own in locations
        ],
        "Denser in": [printable(own.denser_in or "unproven") for own in locations],
        "Score": [f"{own.score:.1f}" for own in locations],
    }
    shown = {header: cells for header, cells in columns.items() if any(cells)}
    where = "on the wave's crests" if waves else "around the location"
    partial = any(len(own.key_columns) < len(own.values) for own in locations)
    footer = f"Shares are of each sample's rows {where}. " * ("Share of rows" in shown)
    footer += "Only the columns that matter most are shown; --json gives all." * partial
    return Section(
        "Frequencies, in radians per unit" if waves else "Locations, in the file's units",
        tuple(shown),
        list(zip(*shown.values(), strict=True)),
        numeric=tuple(i for i, name in enumerate(shown) if name in ("#", "Share of rows", "Score")),
        footer=footer.strip(),
    )


def _cells(values: Mapping[str, Any], names: Sequence[str]) -> str:
    shown = (f"{name} = {number(value)}" for name, value in values.items() if name in names)
    return "\n".join(map(printable, shown))


def _loadings(loadings: Any) -> str:
    largest = sorted(loadings.items(), key=lambda item: -abs(item[1]))[:5]
    clear = ((name, value) for name, value in largest if abs(value) >= 0.005)
    return "\n".join(f"{value:+.2f} {printable(name)}" for name, value in clear)
