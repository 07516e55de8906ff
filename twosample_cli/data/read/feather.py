"""Arrow's own files and streams. Feather is the same format under another name."""

import pyarrow as pa

from twosample_cli.data.read.files import File, damage_named
from twosample_cli.data.read.frames import arrow_table
from twosample_cli.data.table import Table
from twosample_cli.options import Reading


def open_file(file: File, reading: Reading) -> Table:
    reader = pa.ipc.open_file if file.start().startswith(b"ARROW1") else pa.ipc.open_stream
    with damage_named(file, "Arrow"), pa.memory_map(str(file.path)) as source:
        frame = reader(source).read_all()
        frame.validate(full=True)  # nothing else checks that its offsets lie within the file
    return arrow_table(frame, file.name, reading)
