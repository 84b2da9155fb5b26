"""DuckDB in the race of TPC-H. For each query it prints the median seconds, the rows, and the sum of their numbers."""

import statistics
import time
from decimal import Decimal
from pathlib import Path

import duckdb

ROUNDS = 5


def load(connection: duckdb.DuckDBPyConnection, table: str) -> None:
    """The table as the last refresh leaves it."""
    columns = Path(f"{table}.columns").read_text()
    connection.execute(f"CREATE OR REPLACE TABLE changes ({columns}, diff BIGINT)")
    connection.execute(f"COPY changes FROM '{table}-*.csv' (HEADER)")
    rows = "SELECT * EXCLUDE (diff) FROM changes WHERE diff"
    gone = {"orders": "o_orderkey", "lineitem": "l_orderkey"}.get(table)
    rest = (
        f"AND {gone} NOT IN (SELECT {gone} FROM changes WHERE diff < 0)" if gone else ""
    )
    connection.execute(f"CREATE TABLE {table} AS {rows} > 0 {rest}")


def race() -> None:
    with duckdb.connect(config={"threads": 2}) as connection:
        connection.execute("SET enable_progress_bar = false")
        for path in Path().glob("*.columns"):
            load(connection, path.stem)
        for number in range(1, 23):
            *views, query = Path(f"q{number}.sql").read_text().split(";")
            for view in views:
                connection.execute(view)
            seconds = []
            for _ in range(ROUNDS):
                began = time.perf_counter()
                rows = connection.execute(query).fetchall()
                seconds.append(time.perf_counter() - began)
            numbers = (
                cell
                for row in rows
                for cell in row
                if isinstance(cell, int | float | Decimal)
            )
            print(statistics.median(seconds), len(rows), sum(map(float, numbers)))


if __name__ == "__main__":
    race()
