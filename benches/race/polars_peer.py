"""Polars in the file race: count, sum and p99 for each key and sliding window.

Writes the columns that `recant window` does, and prints the query's seconds.
"""

import argparse
import os
import time


def race(source: str, output: str) -> float:
    """The form of `duckdb_peer.py`, which is the fastest found here too."""
    import polars as pl  # It reads its number of threads when it is imported.

    began = time.perf_counter()
    column = pl.col
    schema: dict[str, type[pl.DataType]] = {
        "time": pl.Int64,
        "key": pl.String,
        "user": pl.Int32,
        "value": pl.Int64,
    }
    panes = (
        pl.scan_csv(source, schema=schema)
        .group_by("key", pane=column("time") // 60000)
        .agg("value")
        .with_columns(
            n=column("value").list.len().cast(pl.Int64),
            total=column("value").list.sum(),
            falling=column("value").list.sort(descending=True),
        )
        .drop("value")
        .collect()
        .lazy()
    )
    window = ["key", "first_pane"]
    spread = pl.concat(
        panes.with_columns(first_pane=column("pane") - back).drop("pane")
        for back in range(5)
    )
    rows = column("n").sum().over(window)
    rank = rows // 100 + 1
    (
        spread.with_columns(k=rank)
        .with_columns(column("falling").list.head(column("k")))
        .group_by(window)
        .agg(
            count=column("n").sum(),
            sum_value=column("total").sum(),
            k=column("k").first(),
            tops=column("falling").explode().sort(descending=True),
        )
        .sort(window)
        .select(
            "key",
            window_start=column("first_pane") * 60000,
            window_end=column("first_pane") * 60000 + 300000,
            count="count",
            sum_value="sum_value",
            p99_value=2
            ** (
                ((column("tops").list.get(column("k") - 1).log(2) * 64).ceil() - 0.5)
                / 64
            ),
        )
        .sink_csv(output)
    )
    return time.perf_counter() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input")
    parser.add_argument("output")
    parser.add_argument("--threads", default="2")
    args = parser.parse_args()
    os.environ["POLARS_MAX_THREADS"] = args.threads
    print(race(args.input, args.output))
