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


SCRIPT = """
    CREATE TABLE flights (PRIMARY KEY (sched_dep, carrier, flight)) WITH (path = '{flights}');
    CREATE TABLE airlines (carrier TEXT PRIMARY KEY, name TEXT) WITH (path = '{airlines}', snapshot = true);

    CREATE VIEW hourly WITH (output = 'hourly.parquet') AS
    SELECT name, window_start, count(*) AS flights, avg(CASE WHEN dep_delay > 15 THEN 1 ELSE 0 END) AS delayed,
           percentile_disc(0.95) WITHIN GROUP (ORDER BY dep_delay) AS p95
    FROM tumble(flights, sched_dep, INTERVAL '1 hour') JOIN airlines USING (carrier)
    GROUP BY name, window_start;

    SELECT * FROM hourly QUALIFY row_number() OVER (PARTITION BY window_start ORDER BY p95 DESC, name) <= 3;
"""
HOURLY = """
    create or replace table hourly as
    select name, epoch(sched_dep)::bigint // 3600 * 3600 as start, count(*) as flights,
        count(*) filter (dep_delay > 15) / count(*) as delayed, quantile_disc(dep_delay, 0.95) as p95
    from flights join airlines using (carrier)
    group by all
"""
TOP = "from hourly qualify row_number() over (partition by start order by p95 desc nulls first, name) <= 3"


def test_a_stored_script_takes_corrections_and_equals_duckdb(tmp_path):
    data = Path(os.environ["RECANT_DATA"], "flights").absolute()
    flights, airlines = data / "flights.csv.gz", data / "airlines.csv"
    (tmp_path / "job.sql").write_text(SCRIPT.format(flights=flights, airlines=airlines))
    database = duckdb.connect()
    database.execute(f"create table airlines as from '{airlines}'")
    database.execute(
        f"create table flights as from read_csv('{flights}', nullstr = ['', 'NA'])"
    )

    def run_and_compare(*flags):
        line = ["sql", "-f", "job.sql", "--state", "delays", "-o", "top.parquet"]
        subprocess.run(
            [os.environ["RECANT_BINARY"], *line, *flags], cwd=tmp_path, check=True
        )
        database.execute(HOURLY)
        for name, query in (("hourly", "from hourly"), ("top", TOP)):
            ours = f"select * replace (epoch(window_start)::bigint as window_start) from '{tmp_path}/{name}.parquet'"
            found, expected = (
                database.execute(f"{it} order by 1, 2").fetchall()
                for it in (ours, query)
            )
            assert found == expected
        return found

    before = run_and_compare()
    wrong = "hash(sched_dep, carrier, flight) % 700 = 0"
    database.execute(
        f"update flights set dep_delay = coalesce(dep_delay, 0) + 200 where {wrong}"
    )
    database.execute(f"copy (from flights where {wrong}) to '{tmp_path}/fixes.csv'")
    assert run_and_compare("--path", "flights=fixes.csv") != before
