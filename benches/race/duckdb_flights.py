"""Corrects 500 more flights, and then runs the race's query on them all from scratch.

Writes the corrections to fixes-ROUND.csv, and prints the query's seconds.
"""

import argparse
import time
from pathlib import Path

import duckdb

HOURLY = """
    CREATE TABLE hourly AS
    SELECT name, date_trunc('hour', sched_dep) AS window_start, count(*) AS flights,
        count(*) FILTER (dep_delay > 15) / count(*) AS delayed,
        quantile_disc(dep_delay, 0.95) AS p95
    FROM read_csv('corrected.csv.gz', types = {'sched_dep': 'TIMESTAMP'})
    JOIN 'airlines.csv' USING (carrier)
    GROUP BY ALL"""
TOP = """
    SELECT name, flights, p95 FROM hourly
    QUALIFY row_number() OVER (PARTITION BY window_start ORDER BY p95 DESC NULLS FIRST, name) <= 3
    ORDER BY window_start, name"""


def correct(number: int) -> None:
    """Keeps the whole table as corrected so far, so that the query has nothing to merge."""
    latest = (
        "corrected.csv.gz" if Path("corrected.csv.gz").exists() else "flights.csv.gz"
    )
    with duckdb.connect() as connection:
        connection.execute(
            f"CREATE TABLE f AS FROM read_csv('{latest}', nullstr = ['', 'NA'], all_varchar = true)"
        )
        wrong = (
            f"rowid IN (SELECT rowid FROM f ORDER BY hash(rowid, {number}) LIMIT 500)"
        )
        connection.execute(
            f"UPDATE f SET dep_delay = coalesce(dep_delay::INT, 0) + 45 WHERE {wrong}"
        )
        connection.execute(f"COPY (FROM f WHERE {wrong}) TO 'fixes-{number}.csv'")
        connection.execute("COPY f TO 'corrected.csv.gz' (USE_TMP_FILE false)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("round", type=int)
    parser.add_argument("output")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    correct(args.round)
    with duckdb.connect(config={"threads": args.threads}) as connection:
        began = time.perf_counter()
        connection.execute(HOURLY)
        connection.execute("COPY hourly TO 'theirs.parquet'")
        connection.execute(f"COPY ({TOP}) TO $output", {"output": args.output})
        print(time.perf_counter() - began)


if __name__ == "__main__":
    main()
