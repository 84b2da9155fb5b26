"""The queries of TPC-H equal DuckDB's after each refresh. The example that writes them lies beside the binary."""

import json
import os
import subprocess
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

SCALE = "0.01"
REFRESHES = 5


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With each table's files as one change log."""
    folder = tmp_path_factory.mktemp("tpch")
    example = Path(os.environ["RECANT_BINARY"]).parent / "examples" / "tpch"
    subprocess.run([example, folder, SCALE], check=True)
    for table in folder.glob("*.columns"):
        with open(table.with_suffix(".csv"), "w") as log:
            for epoch, part in enumerate(sorted(folder.glob(f"{table.stem}-*.csv"))):
                header, *lines = part.read_text().splitlines()
                log.write("" if epoch else f"epoch,{header}\n")
                log.writelines(f"{epoch},{line}\n" for line in lines)
    return folder


@pytest.fixture(scope="module")
def databases(folder):
    """One for each logical time."""
    databases = [duckdb.connect() for _ in range(REFRESHES + 1)]
    for epoch, database in enumerate(databases):
        for table in folder.glob("*.columns"):
            database.execute(
                f"CREATE OR REPLACE TABLE log (epoch BIGINT, {table.read_text()}, diff BIGINT)"
            )
            database.execute(f"COPY log FROM '{table.with_suffix('.csv')}' (HEADER)")
            rows = f"SELECT * EXCLUDE (epoch, diff) FROM log WHERE epoch <= {epoch} AND diff"
            database.execute(
                f"CREATE TABLE {table.stem} AS {rows} > 0 EXCEPT ALL {rows} < 0"
            )
    return databases


def comparable(row, reference):
    """DuckDB's floats depend on the order of its additions, so those are compared to ten digits."""

    def cell(value, like):
        if isinstance(like, float) and value is not None:
            return f"{float(value):.10g}"
        return value.isoformat() if isinstance(value, date) else value

    return tuple(map(cell, row, reference))


@pytest.mark.parametrize("number", range(1, 23))
def test_a_query_equals_duckdb_after_each_refresh(number, folder, databases):
    # At this scale, no order has over 300 items.
    query = (folder / f"q{number}.sql").read_text().replace("> 300", "> 250")
    tables = [
        f"CREATE TABLE {table.stem} ({table.read_text()}) WITH (path = '{table.stem}.csv');"
        for table in folder.glob("*.columns")
    ]
    flags = [
        "--diff",
        "diff",
        "--epoch",
        "epoch",
        "--emit",
        "changes",
        "--output",
        "jsonl",
    ]
    done = subprocess.run(
        [os.environ["RECANT_BINARY"], "sql", "".join(tables) + query, *flags],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    changes = [
        json.loads(line, parse_float=Decimal) for line in done.stdout.splitlines()
    ]
    for epoch, database in enumerate(databases):
        expected, found = database.execute(query).fetchall(), Counter()
        assert expected
        for change in changes:
            row = [
                cell for name, cell in change.items() if name not in ("epoch", "diff")
            ]
            found[comparable(row, expected[0])] += change["diff"] * (
                change["epoch"] <= epoch
            )
        assert found == Counter(comparable(row, expected[0]) for row in expected), epoch
