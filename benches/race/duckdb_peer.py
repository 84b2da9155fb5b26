"""DuckDB in the file race. Each job writes the columns that Recant's command does."""

import argparse
import time
from pathlib import Path

import duckdb

COLUMNS = (
    "'time': 'BIGINT', 'key': 'VARCHAR', 'user': 'INTEGER', 'amount': 'DECIMAL(12, 2)'"
)


def csv(name: str, columns: str) -> str:
    return f"""read_csv('{name}.csv', header = true, auto_detect = false,
        columns = {{{columns}}})"""


def sliding(rows: str, shown: str) -> str:
    """Count, sum and p99 in windows of five minutes that start every minute.

    This is the fastest form found. Rows are combined by pane, and only each pane's
    greatest values spread over its five windows: a window's k-th greatest value is
    among the top k of its pane. Spreading every bucket's count instead takes over twice
    as long. As in Recant, p99 is the value of rank ceil(0.99 n) - 1.
    """
    return f"""
    WITH panes AS MATERIALIZED (
        SELECT key, time // 60000 AS pane, count(*) AS n, sum(amount) AS total,
            list_reverse_sort(list(amount)) AS falling
        FROM {rows}
        GROUP BY key, pane
    ), totals AS (
        SELECT key, pane - back AS first_pane, sum(n)::BIGINT AS n, sum(total) AS total
        FROM panes, range(5) AS offsets(back)
        GROUP BY ALL
    ), windows AS MATERIALIZED (
        SELECT *, n // 100 + 1 AS k FROM totals
    ), results AS (
        SELECT w.key, first_pane, w.n, w.total,
            list_reverse_sort(flatten(list(falling[:k])))[k] AS p99
        FROM panes AS p CROSS JOIN range(5) AS offsets(back)
        JOIN windows AS w ON w.key = p.key AND w.first_pane = p.pane - back
        GROUP BY w.key, first_pane, w.n, w.total, k
    )
    SELECT key, first_pane * 60000 AS window_start,
        first_pane * 60000 + 300000 AS window_end, n AS count, total AS sum_amount,
        {shown} AS p99_amount
    FROM results
    ORDER BY key, first_pane"""


def tumbling(rows: str) -> str:
    return f"""
    SELECT key, pane * 300000 AS window_start, pane * 300000 + 300000 AS window_end,
        count(*) AS count, sum(amount) AS sum_amount
    FROM (SELECT key, time // 300000 AS pane, amount FROM {rows})
    GROUP BY key, pane
    ORDER BY key, pane"""


# The middle of the value's bucket. Bucket i holds (2^(i/64), 2^((i+1)/64)].
SKETCHED = "pow(2, (ceil(log2(p99) * 64) - 0.5) / 64)"

# It checks nothing, and is right only because no retracted row has a twin. That is
# faster than netting the diffs.
CHANGES = csv("changes", COLUMNS + ", 'diff': 'TINYINT'")
LIVE_ROWS = f"""(
    SELECT * FROM (SELECT time, key, amount FROM {CHANGES} WHERE diff > 0)
    ANTI JOIN (SELECT time, key, amount FROM {CHANGES} WHERE diff < 0)
    USING (time, key, amount)
)"""

QUERIES = {
    "sketch": sliding(csv("rows", COLUMNS), SKETCHED),
    "exact": sliding(csv("rows", COLUMNS), "p99"),
    "checked": sliding(LIVE_ROWS, SKETCHED),
    "tumbling": tumbling(csv("rows", COLUMNS)),
    "parquet": tumbling("read_parquet('rows.parquet')"),
    "join": f"""
    SELECT * FROM {csv("trades", COLUMNS)} AS t
    JOIN {csv("names", "'key': 'VARCHAR', 'name': 'VARCHAR'")} AS n USING (key)
    ORDER BY ALL""",
    "groups": f"""
    SELECT user, count(*) AS count, sum(amount) AS sum_amount
    FROM {csv("users", COLUMNS)}
    GROUP BY user
    ORDER BY user""",
    "asof": f"""
    SELECT t.*, q.time AS right_time, q.price FROM {csv("trades", COLUMNS)} AS t
    ASOF LEFT JOIN
        {csv("quotes", "'time': 'BIGINT', 'key': 'VARCHAR', 'price': 'DECIMAL(12, 2)'")}
        AS q ON t.key = q.key AND t.time >= q.time
    ORDER BY ALL""",
}


def race(queries: dict[str, str], output_format: str) -> None:
    """Runs one of the queries on the files in this folder, and prints its seconds."""
    parser = argparse.ArgumentParser(description=race.__doc__)
    parser.add_argument("job", choices=queries)
    parser.add_argument("output")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    with duckdb.connect(config={"threads": args.threads}) as connection:
        connection.execute("SET enable_progress_bar = false")
        # It takes a CSV file for a few rows, and would join those in a nested loop.
        connection.execute("SET asof_loop_join_threshold = 0")
        if args.job == "checked":
            # It would keep all the rows between the two scans, and index the larger side.
            connection.execute(
                "SET disabled_optimizers = 'common_subplan,build_side_probe_side'"
            )
        if args.job == "parquet" and not Path("rows.parquet").exists():
            connection.execute(f"COPY (FROM {csv('rows', COLUMNS)}) TO 'rows.parquet'")
        copy = f"COPY ({queries[args.job]}) TO $output (FORMAT {output_format})"
        began = time.perf_counter()
        connection.execute(copy, {"output": args.output})
        print(time.perf_counter() - began)


if __name__ == "__main__":
    race(QUERIES, "csv")
