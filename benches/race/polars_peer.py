"""Polars in the file race. Each job writes the columns that Recant's command does.

Amounts are floats, which is faster than decimals, and right to the cent here.
"""

import argparse
import os
import time

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("job", choices=["sketch", "exact", "checked", "tumbling"])
parser.add_argument("output")
parser.add_argument("--threads", default="2")
args = parser.parse_args()
os.environ["POLARS_MAX_THREADS"] = args.threads

# Polars reads its number of threads when it is imported.
import polars as pl

column = pl.col
SCHEMA: dict[str, type[pl.DataType]] = {
    "time": pl.Int64,
    "key": pl.String,
    "user": pl.Int32,
    "amount": pl.Float64,
}


def sliding(rows: pl.LazyFrame) -> pl.LazyFrame:
    """The form of `duckdb_peer.py`, which is the fastest found here too."""
    panes = (
        rows.group_by("key", pane=column("time") // 60000)
        .agg("amount")
        .with_columns(
            n=column("amount").list.len().cast(pl.Int64),
            total=column("amount").list.sum(),
            falling=column("amount").list.sort(descending=True),
        )
        .drop("amount")
        .collect()
        .lazy()
    )
    window = ["key", "first_pane"]
    spread = pl.concat(
        panes.with_columns(first_pane=column("pane") - back).drop("pane")
        for back in range(5)
    )
    rank = column("n").sum().over(window) // 100 + 1
    p99 = column("tops").list.get(column("k") - 1)
    middle_of_bucket = 2 ** (((p99.log(2) * 64).ceil() - 0.5) / 64)
    return (
        spread.with_columns(k=rank)
        .with_columns(column("falling").list.head(column("k")))
        .group_by(window)
        .agg(
            count=column("n").sum(),
            sum_amount=column("total").sum(),
            k=column("k").first(),
            tops=column("falling").explode().sort(descending=True),
        )
        .sort(window)
        .select(
            "key",
            window_start=column("first_pane") * 60000,
            window_end=column("first_pane") * 60000 + 300000,
            count="count",
            sum_amount="sum_amount",
            p99_amount=p99 if args.job == "exact" else middle_of_bucket,
        )
    )


def tumbling(rows: pl.LazyFrame) -> pl.LazyFrame:
    return (
        rows.group_by("key", window_start=column("time") // 300000 * 300000)
        .agg(count=pl.len(), sum_amount=column("amount").sum())
        .sort("key", "window_start")
        .select(
            "key",
            "window_start",
            window_end=column("window_start") + 300000,
            count="count",
            sum_amount="sum_amount",
        )
    )


def live_rows() -> pl.LazyFrame:
    """It checks nothing, as DuckDB's query does not."""
    changes = pl.scan_csv("changes.csv", schema=SCHEMA | {"diff": pl.Int8})
    changes = changes.drop("user").collect().lazy()
    retracted = changes.filter(column("diff") < 0)
    inserted = changes.filter(column("diff") > 0)
    return inserted.join(retracted, on=["time", "key", "amount"], how="anti")


began = time.perf_counter()
rows = live_rows() if args.job == "checked" else pl.scan_csv("rows.csv", schema=SCHEMA)
(tumbling if args.job == "tumbling" else sliding)(rows).sink_csv(args.output)
print(time.perf_counter() - began)
