"""A scan's curves as CSV or Parquet."""

import io

from twosample_cli.result import Result
from twosample_cli.result.pictures import Scan


def scores_file(result: Result, parquet: bool) -> bytes:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    (scan,) = (picture for picture in result.pictures if isinstance(picture, Scan))
    times = {} if scan.times is None else {"time": scan.times[scan.positions]}
    table = pa.table(
        {"index": scan.rows[scan.positions], **times, "raw": scan.raw, "filtered": scan.filtered}
    )
    sink = io.BytesIO()
    if parquet:
        pyarrow.parquet.write_table(table, sink)
    else:
        pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(quoting_header="none"))
    return sink.getvalue()
