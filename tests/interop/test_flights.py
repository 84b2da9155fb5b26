"""A year of flights, windowed by the binary and by DuckDB. RECANT_DATA names the public data sets."""

import csv
import io
import os
import subprocess
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

JOB = "window --time sched_dep --key carrier --size 1h --agg count,sum:dep_delay,p95:dep_delay"
QUERY = """
    select carrier, epoch(sched_dep)::bigint // 3600 * 3600, count(*), sum(dep_delay), quantile_disc(dep_delay, 0.95)
    from read_csv(?, nullstr = ['', 'NA'])
    group by all
"""


# No flight leaves two days after its scheduled time, so none is late.
@pytest.mark.parametrize("flags", ["", "--lateness 2d --emit closed"])
def test_count_sum_and_p95_by_carrier_and_hour_equal_duckdb_s(flags):
    path = str(Path(os.environ["RECANT_DATA"], "flights", "flights.csv.gz"))
    command = [os.environ["RECANT_BINARY"], *JOB.split(), *flags.split(), path]
    output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    _, *rows = csv.reader(io.StringIO(output))

    found = [
        (carrier, int(datetime.fromisoformat(start).timestamp()))
        + tuple(int(cell) if cell else None for cell in cells)
        for carrier, start, _, *cells in rows
    ]
    expected = duckdb.execute(QUERY, [path]).fetchall()
    assert sum(row[2] for row in found) == 336_776
    assert sorted(found) == sorted(expected)
