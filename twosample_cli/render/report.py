"""One self-contained page: no script, and nothing fetched."""

from base64 import b64encode
from html import escape

from twosample_cli.render.plot import plot_file
from twosample_cli.render.summary import breakage_lines, facts, sections, verdict
from twosample_cli.render.text import Section, printable
from twosample_cli.result import Result

MOST_COLUMNS = 100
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
"""


def report_page(result: Result) -> str:
    names = escape(printable(" against ".join(sample.name for sample in result.samples)))
    figure = b64encode(plot_file(result, "svg", titled=False)).decode()
    rows = "".join(f"<tr><th>{label}<td>{escape(value)}" for label, value in facts(result))
    notes = "".join(f"<li>{escape(printable(note.message))}" for note in result.notes)
    broken = "".join(f'<p class="broken">{escape(line)}</p>' for line in breakage_lines(result))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{names}</title>
<style>{STYLE}</style>
{broken}<h1{' class="found"' * result.reject}>{verdict(result)}</h1>
<table>{rows}</table>
{f"<ul>{notes}</ul>" if notes else ""}
<img alt="The data, and the statistic against its null" src="data:image/svg+xml;base64,{figure}">
{"".join(map(_section, sections(result, MOST_COLUMNS)))}
<p><small>Made by twosample {result.method} with seed {result.seed}.</small></p>
</html>
"""


def _section(section: Section) -> str:
    def row(tag: str, cells: tuple[str, ...]) -> str:
        starts = (
            f'<{tag} class="number">' if i in section.numeric else f"<{tag}>"
            for i in range(len(cells))
        )
        return "<tr>" + "".join(
            start + escape(cell) for start, cell in zip(starts, cells, strict=True)
        )

    body = "\n".join(row("td", cells) for cells in section.rows)
    return (
        f"<h2>{escape(section.title)}</h2>\n"
        f"<table><thead>{row('th', section.headers)}<tbody>{body}</table>\n"
        f"<p><small>{escape(section.footer)}</small></p>\n"
    )
