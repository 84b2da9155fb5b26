"""Random queries over random change logs equal DuckDB's after every logical time. SQL_SEEDS sets how many scripts run."""

import csv
import json
import os
import random
import subprocess
from collections import Counter
from decimal import Decimal

import duckdb
import pytest
from queries import COLUMNS, Queries

EPOCHS = 6
VIEWS = 25


def change_log(rng):
    """Changes as (row, epoch, diff)."""

    def cell(values):
        return None if rng.random() < 0.15 else rng.choice(values)

    live = []
    for epoch in range(EPOCHS):
        for _ in range(rng.randint(3, 8) if epoch == 0 else rng.randint(0, 5)):
            if live and rng.random() < 0.35:
                yield live.pop(rng.randrange(len(live))), epoch, -1
                continue
            money = [Decimal(cents) / 100 for cents in (-150, 10, 50, 1999)]
            row = (cell(range(-1, 4)), cell(range(4)), cell("xyz"), cell(money))
            live.append(rng.choice(live) if live and rng.random() < 0.15 else row)
            yield live[-1], epoch, 1


def standing(changes, epoch):
    rows = Counter()
    for row, time, diff in changes:
        rows[row] += diff if time <= epoch else 0
    assert min(rows.values(), default=0) >= 0
    return +rows


def written(path):
    for line in path.read_text().splitlines():
        change = json.loads(line, parse_float=Decimal)
        yield (
            tuple(change[column] for column in "abcd"),
            change["epoch"],
            change["diff"],
        )


@pytest.mark.parametrize("seed", range(int(os.environ.get("SQL_SEEDS", "12"))))
def test_every_logical_time_equals_duckdb(seed, tmp_path):
    rng = random.Random(seed)
    logs = {table: list(change_log(rng)) for table in "tu"}
    script = []
    for table, log in logs.items():
        with open(tmp_path / f"{table}.csv", "w", newline="") as file:
            csv.writer(file).writerows(
                [(*"abcd", "epoch", "diff"), *((*row, *change) for row, *change in log)]
            )
        script.append(f"CREATE TABLE {table} ({COLUMNS}) WITH (path = '{table}.csv')")
    ours, theirs = Queries(seed, is_duckdb=False), Queries(seed, is_duckdb=True)
    pairs = [
        (ours.relation(1 + view % 3), theirs.relation(1 + view % 3))
        for view in range(VIEWS)
    ]
    for view, (query, _) in enumerate(pairs):
        script.append(f"CREATE VIEW v{view} WITH (output = 'v{view}.jsonl') AS {query}")
    (tmp_path / "script.sql").write_text(";\n".join(script))
    line = f"sql -f script.sql --diff diff --epoch epoch --emit changes --workers {1 + seed % 2 * 2}"
    done = subprocess.run(
        [os.environ["RECANT_BINARY"], *line.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr

    database = duckdb.connect(
        config={"threads": 1, "default_null_order": "nulls_last_on_asc_first_on_desc"}
    )
    results = [list(written(tmp_path / f"v{view}.jsonl")) for view in range(VIEWS)]
    for epoch in range(EPOCHS):
        for table, log in logs.items():
            database.execute(f"CREATE OR REPLACE TABLE {table} ({COLUMNS})")
            for row in standing(log, epoch).elements():
                database.execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", row)
        for changes, (query, reference) in zip(results, pairs):
            expected = Counter(database.execute(reference).fetchall())
            assert standing(changes, epoch) == expected, f"at {epoch}: {query}"
    assert sum(map(bool, results)) > VIEWS // 2
