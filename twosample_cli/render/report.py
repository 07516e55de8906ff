"""One self-contained page: no script, and nothing fetched."""

from base64 import b64encode
from html import escape

from twosample_cli.render.changes import size_lines
from twosample_cli.render.panels import COLOURS
from twosample_cli.render.plot import page_figures, pictured_names
from twosample_cli.render.summary import (
    breakage_lines,
    facts,
    is_alarming,
    leads_with_findings,
    sections,
    verdict,
)
from twosample_cli.render.text import Section, printable
from twosample_cli.result import Result

MOST_COLUMNS, NOTEBOOK_COLUMNS = 100, 15
NOTEBOOK_STYLE = """
.twosample h1 { font-size: 1.2em; } .twosample h2 { font-size: 1em; }
.twosample th, .twosample td { text-align: left; white-space: pre-line; }
.twosample .broken, .twosample h1.found { color: #d9453d; font-weight: bold; }
"""
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.7rem; color: #1b7339; } h1.found { color: #c1272d; }
.broken { font-size: 1.2rem; font-weight: bold; color: #c1272d; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; }
table { border-collapse: collapse; } img { max-width: 100%; margin-top: 1.5rem; }
th, td { text-align: left; vertical-align: top; padding: .2rem 1.5rem .2rem 0; }
td { white-space: pre-line; overflow-wrap: anywhere; }
th, small { color: #595959; font-weight: normal; } th { white-space: nowrap; }
thead th { border-bottom: 1px solid #bbb; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.keys { margin: 2rem 0 0; overflow-wrap: anywhere; } .keys > span { margin-right: 1.5rem; }
.panels { display: grid; grid-template-columns: repeat(auto-fill, minmax(18rem, 1fr));
          gap: 0 1rem; }
.panels img { width: 100%; margin-top: .5rem; }
table.found td:first-child { overflow-wrap: break-word; max-width: 42rem; }
@media (max-width: 36rem) {
  body { margin: 1rem auto; } h1 { font-size: 1.35rem; } .broken { font-size: 1rem; }
  th, td { padding-right: .8rem; }
  table.found, table.found tbody { display: block; } table.found thead, td:empty { display: none; }
  table.found tr { display: flex; flex-wrap: wrap; border-top: 1px solid #ddd; padding: .3rem 0; }
  table.found td { padding: 0 .8rem 0 0; }
  table.found td:first-child { font-weight: 600; overflow-wrap: anywhere; }
  table.found td:last-child:not(.number) { flex-basis: 100%; }
  td.number::before { content: attr(title) " "; color: #595959; font-size: .85rem; }
}
"""


def report_page(result: Result) -> str:
    names = escape(printable(" against ".join(sample.name for sample in result.samples)))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{names}</title>
<style>{STYLE}</style>
{_body(result, _figures(result), MOST_COLUMNS)}\
<p><small>Made by twosample {result.method} with seed {result.seed}.</small></p>
</html>
"""


def report_fragment(result: Result) -> str:
    """For a notebook: the words and tables, in its own colours."""
    body = _body(result, "", NOTEBOOK_COLUMNS)
    return f'<div class="twosample"><style>{NOTEBOOK_STYLE}</style>\n{body}</div>'


def _body(result: Result, figures: str, most_columns: int) -> str:
    rows = "".join(f"<tr><th>{label}<td>{escape(value)}" for label, value in facts(result))
    notes = "".join(f"<li>{escape(printable(note.message))}" for note in result.notes)
    test = f"<table>{rows}</table>\n" + f"<ul>{notes}</ul>\n" * bool(notes)
    tables = "".join(map(_section, sections(result, most_columns)))
    lead = "".join(f'<p class="broken">{escape(line)}</p>' for line in breakage_lines(result))
    lead += ('<h1 class="found">' if is_alarming(result) else "<h1>") + f"{verdict(result)}</h1>\n"
    if not leads_with_findings(result):
        return lead + test + figures + tables
    sizes = f"<p>{'<br>'.join(map(escape, size_lines(result)))}</p>\n"
    findings = figures + tables if result.batches else sizes + tables + figures
    return f"{lead}{findings}<h2>The test</h2>\n{test}"


def _figures(result: Result) -> str:
    images = [
        f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">\n'
        for title, svg in page_figures(result)
    ]
    if len(images) == 1:
        return images[0]
    keys = "".join(
        f'<span><span style="color: {colour}">■</span> {escape(printable(name))}</span> '
        for colour, name in zip(COLOURS, pictured_names(result), strict=False)
    )
    return f'<p class="keys">{keys}</p>\n<div class="panels">\n{"".join(images)}</div>\n'


def _section(section: Section) -> str:
    def row(tag: str, cells: tuple[str, ...]) -> str:
        starts = (
            f'<{tag} class="number" title="{escape(header)}">'
            if i in section.numeric
            else f"<{tag}>"
            for i, header in enumerate(section.headers)
        )
        return "<tr>" + "".join(
            start + escape(cell) for start, cell in zip(starts, cells, strict=True)
        )

    body = "\n".join(row("td", cells) for cells in section.rows)
    return (
        f"<h2>{escape(section.title)}</h2>\n"
        f"<table class='found'><thead>{row('th', section.headers)}<tbody>{body}</table>\n"
        f"<p><small>{escape(section.footer)}</small></p>\n"
    )
