"""A scan's curves as CSV or Parquet."""

import io
import re
from typing import Any

import numpy as np

from twosample_cli.result import Result
from twosample_cli.result.series import Scan

FORMULA = r"[=@]|[-+](?![0-9.]+$)"


def scores_file(result: Result, parquet: bool) -> bytes:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    columns: dict[str, Any] = {"index": [], "raw": [], "filtered": []}  # if no column varies
    if scans := [picture for picture in result.pictures if isinstance(picture, Scan)]:
        parts = [_columns(scan, parquet) for scan in scans]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    table = pa.table(columns)
    sink = io.BytesIO()
    if parquet:
        pyarrow.parquet.write_table(table, sink)
    else:
        sink.write(",".join(columns).encode() + b"\n")  # Arrow would quote the names
        pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=False))
    return sink.getvalue()


def _columns(scan: Scan, parquet: bool) -> dict[str, Any]:
    times = {} if scan.times is None else {"time": scan.times[scan.positions]}
    # A spreadsheet would run a name such as =1+1.
    name = scan.series and "'" * bool(not parquet and re.match(FORMULA, scan.series)) + scan.series
    named = {} if name is None else {"series": np.full(len(scan.raw), name, object)}
    curves = {"raw": scan.raw, "filtered": scan.filtered}
    return {"index": scan.rows[scan.positions], **times, **curves, **named}
