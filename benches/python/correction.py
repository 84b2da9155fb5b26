"""One correction through Python, against DuckDB and Polars running again, and against Pathway.

    pip install ./crates/python duckdb polars pyarrow pathway "opentelemetry-api<1.40" "opentelemetry-sdk<1.40"
    python benches/python/correction.py

Every contestant has its rows in memory and two threads, and all must end with one result.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

os.environ["POLARS_MAX_THREADS"] = os.environ["PATHWAY_THREADS"] = "2"

import duckdb
import pathway_peer
import polars as pl
import recant

Row = dict[str, int]

TABLES = """
    CREATE TABLE sales (time BIGINT, shop BIGINT, cents BIGINT);
    CREATE TABLE shops (shop BIGINT, region BIGINT)"""
QUERY = """
    SELECT region, time - time % 60000 AS start, count(*) AS n, sum(cents) AS total,
        percentile_disc(0.5) WITHIN GROUP (ORDER BY cents) AS middle
    FROM sales JOIN shops USING (shop) GROUP BY ALL"""
CORRECTIONS = 201


@dataclass
class Outcome:
    seconds: float
    rows: list[tuple[Any, ...]]


def generate(rows: int) -> list[tuple[Row, Row]]:
    """Writes the tables. Returns the corrections, each as a wrong row and the right one."""
    duckdb.sql(f"""
        COPY (SELECT n AS time, (hash(n, 1) % 100)::BIGINT AS shop, (hash(n, 2) % 50000)::BIGINT AS cents
              FROM range({rows}) AS numbers(n)) TO 'sales.parquet';
        COPY (SELECT n AS shop, n % 10 AS region FROM range(100) AS numbers(n)) TO 'shops.parquet'""")
    wrong = pl.read_parquet("sales.parquet").sample(CORRECTIONS, seed=1).to_dicts()
    return [(row, row | {"cents": row["cents"] + 7}) for row in wrong]


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = perf_counter()
    work(*arguments)
    return perf_counter() - began


def load(session: recant.Session) -> recant.View:
    session.execute(TABLES)
    view = session.view(QUERY)
    session.insert("sales", "sales.parquet")
    session.insert("shops", "shops.parquet")
    session.commit()
    view.changes()
    return view


def with_recant(corrections: list[tuple[Row, Row]]) -> Outcome:
    with recant.Session(workers=2) as session:
        view = load(session)

        def correct(wrong: Row, right: Row) -> None:
            session.retract("sales", [wrong])
            session.insert("sales", [right])
            session.commit()
            assert len(view.changes()) == 2

        seconds = median(timed(correct, *pair) for pair in corrections)
        return Outcome(seconds, pl.DataFrame(view.result()).rows())


def with_duckdb(sales: pl.DataFrame, rounds: int) -> Outcome:
    with duckdb.connect(config={"threads": 2}) as connection:
        connection.register("frame", sales)
        connection.execute("CREATE TABLE sales AS FROM frame")
        connection.execute("CREATE TABLE shops AS FROM 'shops.parquet'")

        def run() -> list[tuple[Any, ...]]:
            return connection.execute(QUERY).fetchall()

        return Outcome(median(timed(run) for _ in range(rounds)), run())


def with_polars(sales: pl.DataFrame, rounds: int) -> Outcome:
    time, cents = pl.col("time"), pl.col("cents")
    query = (
        sales.lazy()
        .join(pl.read_parquet("shops.parquet").lazy(), on="shop")
        .group_by("region", start=time - time % 60000)
        .agg(pl.len(), total=cents.sum(), middle=cents.quantile(0.5, "lower"))
    )
    seconds = median(timed(query.collect) for _ in range(rounds))
    return Outcome(seconds, query.collect().rows())


def compare_loads(rounds: int) -> None:
    """The command is the package's own, so the time of one that does nothing is taken off."""

    def command(*arguments: str) -> None:
        line = [f"{Path(sys.executable).parent}/recant", "sql", "--workers", "2"]
        subprocess.run([*line, *arguments], check=True, capture_output=True)

    files = QUERY.replace("sales JOIN shops", "'sales.parquet' JOIN 'shops.parquet'")
    ratios: dict[str, list[float]] = {"One query": [], "A session's view": []}
    for number in range(rounds):
        idle = timed(command, "--help")
        ours = timed(lambda: recant.sql(files, workers=2))
        ratios["One query"].append((timed(command, files) - idle) / ours)
        with recant.Session(workers=2) as session:
            ours = timed(load, session)
        stored = ["--state", f"state-{number}", "--emit", "changes"]
        ratios["A session's view"].append(
            (timed(command, files, *stored) - idle) / ours
        )
    for name, own in ratios.items():
        print(f"{name} loads Parquet at {median(own):.2f}x the command's speed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        corrections = generate(args.rows)
        compare_loads(args.rounds)
        wrong, right = (pl.DataFrame(rows) for rows in zip(*corrections, strict=True))
        others = pl.read_parquet("sales.parquet").join(wrong, on="time", how="anti")
        corrected = pl.concat([others, right]).sort("time")
        others.write_csv("others.csv")
        pl.read_parquet("shops.parquet").write_csv("shops.csv")
        outcomes = {
            "Recant": with_recant(corrections),
            "DuckDB": with_duckdb(corrected, args.rounds),
            "Polars": with_polars(corrected, args.rounds),
            "Pathway": Outcome(*pathway_peer.correct(corrections)),
        }
    ours = outcomes["Recant"]
    for name, outcome in outcomes.items():
        if Counter(outcome.rows) != Counter(ours.rows):
            sys.exit(f"{name} has another result")
        ratio = outcome.seconds / ours.seconds
        print(f"{name}: {outcome.seconds * 1e3:.3g} ms, {ratio:.3g}x Recant's time")


if __name__ == "__main__":
    main()
