"""DuckDB in the file race: count, sum and p99 for each key and sliding window.

Writes the columns that `recant window` does, and prints the query's seconds.
"""

import argparse
import time

import duckdb

# The fastest form found. Rows are combined by pane, and only each pane's greatest
# values spread over its five windows: a window's k-th greatest value is among the top
# k of its pane. Spreading every bucket's count instead takes over twice as long.
#
# As in Recant, p99 is the value of rank ceil(0.99 n) - 1, given as the middle of
# its bucket, and bucket i holds (2^(i/64), 2^((i+1)/64)].
QUERY = """
COPY (
    WITH panes AS MATERIALIZED (
        SELECT key, time // 60000 AS pane, count(*) AS n, sum(value)::BIGINT AS total,
            list_reverse_sort(list(value)) AS falling
        FROM read_csv($input, header = true, auto_detect = false, columns = {
            'time': 'BIGINT', 'key': 'VARCHAR', 'user': 'INTEGER', 'value': 'BIGINT'
        })
        GROUP BY key, pane
    ), totals AS (
        SELECT key, pane - back AS first_pane,
            sum(n)::BIGINT AS n, sum(total)::BIGINT AS total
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
        first_pane * 60000 + 300000 AS window_end, n AS count, total AS sum_value,
        pow(2, (ceil(log2(p99) * 64) - 0.5) / 64) AS p99_value
    FROM results
    ORDER BY key, first_pane
) TO $output (FORMAT csv, HEADER)
"""


def race(query: str) -> None:
    """Runs a query from $input to $output, and prints its seconds."""
    parser = argparse.ArgumentParser(description=race.__doc__)
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    with duckdb.connect(config={"threads": args.threads}) as connection:
        connection.execute("SET enable_progress_bar = false")
        began = time.perf_counter()
        connection.execute(query, {"input": args.input, "output": args.output})
        print(time.perf_counter() - began)


if __name__ == "__main__":
    race(QUERY)
