"""A scan's curves as CSV or Parquet."""

import io
from typing import Any

from twosample_cli.result import Result
from twosample_cli.result.series import Scan


def scores_file(result: Result, parquet: bool) -> bytes:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    columns: dict[str, Any] = {"index": [], "raw": [], "filtered": []}  # if no column varies
    for scan in (picture for picture in result.pictures if isinstance(picture, Scan)):
        times = {} if scan.times is None else {"time": scan.times[scan.positions]}
        columns = {"index": scan.rows[scan.positions], **times}
        columns |= {"raw": scan.raw, "filtered": scan.filtered}
    table = pa.table(columns)
    sink = io.BytesIO()
    if parquet:
        pyarrow.parquet.write_table(table, sink)
    else:
        sink.write(",".join(columns).encode() + b"\n")  # Arrow would quote the names
        pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=False))
    return sink.getvalue()
