"""Nexmark in SQL against Flink, in events for each second of processor time.

    pip install apache-flink psutil && cargo install --path .
    cargo run --example nexmark -- events
    python benches/python/flink_nexmark.py events

Both read the same CSV files, which have only inserts, and have one worker. Flink's JVM is warm, its planning is not
counted, and its output is dropped. Recant's time is the whole command's, which writes its changes as CSV.
"""

import argparse
import resource
import subprocess
from math import fsum, isclose
from operator import mul
from pathlib import Path
from statistics import geometric_mean, median

import psutil
from pyflink.table import EnvironmentSettings, TableDescriptor, TableEnvironment

TABLES = {
    "person": "t id name city state",
    "auction": "t id seller len category",
    "bid": "t auction bidder price channel",
}
SETTINGS = {
    "parallelism.default": "1",
    "pipeline.object-reuse": "true",
    "state.backend.type": "hashmap",
    "table.local-time-zone": "UTC",
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "2 s",
    "table.exec.mini-batch.size": "10000",
}
BID = "t, auction, bidder, price, channel"
WINDOW = "window_start, window_end"
SAME_WINDOW = "a.window_start = b.window_start AND a.window_end = b.window_end"
RANKS = ["price < 10000", "price >= 10000 AND price < 1000000", "price >= 1000000"]


def first(count: int, shown: str, rows: str, by: str, order: str) -> str:
    place = f"ROW_NUMBER() OVER (PARTITION BY {by} ORDER BY {order})"
    return (
        f"SELECT {shown} FROM (SELECT *, {place} AS n FROM {rows}) WHERE n <= {count}"
    )


def tumble(table: str) -> str:
    return f"TUMBLE(TABLE {table}, DESCRIPTOR(ts), INTERVAL '10' SECOND)"


def millis(time: str) -> str:
    return f"1000 * UNIX_TIMESTAMP(CAST({time} AS STRING))"


def greatest(shown: str, rows: str, column: str) -> str:
    """A stream has no RANK, so the ties are found by a join."""
    most = f"SELECT {WINDOW}, MAX({column}) AS most FROM {rows} GROUP BY {WINDOW}"
    both = (
        f"(SELECT * FROM {rows}) a JOIN ({most}) b ON {SAME_WINDOW} AND {column} = most"
    )
    return f"SELECT {millis('a.window_end')}, {shown} FROM {both}"


WINNERS = first(
    1,
    f"opens, id, seller, len, category, {BID}",
    """(SELECT a.t AS opens, id, seller, len, category, b.t, auction, bidder, price, channel
    FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '2' SECOND
    AND b.t <= a.t + len)""",
    "id, opens",
    "price DESC, t, bidder, channel",
)
HOPS = f"""(SELECT {WINDOW}, auction, COUNT(*) AS bids
    FROM HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND) GROUP BY {WINDOW}, auction)"""
ACTIVITY = ", ".join(
    count + condition
    for count in ["COUNT(*)", "COUNT(DISTINCT bidder)", "COUNT(DISTINCT auction)"]
    for condition in ["", *(f" FILTER (WHERE {rank})" for rank in RANKS)]
)
QUERIES = {
    3: """SELECT name, city, state, a.id FROM person p JOIN auction a ON seller = p.id
        WHERE state < 3 AND category = 10""",
    4: f"SELECT category, AVG(CAST(price AS DOUBLE)) FROM ({WINNERS}) GROUP BY category",
    5: greatest("auction, bids", HOPS, "bids"),
    7: greatest(BID, tumble("bid"), "price"),
    8: f"""SELECT id, {millis("a.window_start")}, {millis("a.window_end")}, name
        FROM (SELECT * FROM {tumble("person")}) a
        JOIN (SELECT {WINDOW}, seller FROM {tumble("auction")} GROUP BY {WINDOW}, seller) b
        ON {SAME_WINDOW} AND seller = id""",
    9: WINNERS,
    15: f"SELECT t / 86400000, {ACTIVITY} FROM bid GROUP BY t / 86400000",
    18: first(1, BID, "bid", "bidder, auction", "t DESC, price DESC, channel"),
    19: first(10, BID, "bid", "auction", "price DESC, t, bidder, channel"),
}


class Flink:
    def __init__(self, folder: Path) -> None:
        mode = EnvironmentSettings.in_streaming_mode()
        self.tables = TableEnvironment.create(mode)
        for name, value in SETTINGS.items():
            self.tables.get_config().set(name, value)
        for table, names in TABLES.items():
            # Flink cannot skip a header.
            rows = (folder / f"{table}.csv").read_text().split("\n", 1)[1]
            (folder / f"{table}.rows").write_text(rows)
            columns = "".join(f"`{it}` BIGINT, " for it in ["epoch", *names.split()])
            self.tables.execute_sql(
                f"""CREATE TABLE {table} ({columns} ts AS TO_TIMESTAMP_LTZ(t, 3),
                WATERMARK FOR ts AS ts - INTERVAL '4.001' SECOND)
                WITH ('connector' = 'filesystem', 'path' = '{folder / table}.rows', 'format' = 'csv')"""
            )

    def totals(self, query: int) -> list[float]:
        """The number of rows in the result, and the sum of each column."""
        result = self.tables.sql_query(QUERIES[query])
        names = [f"c{at}" for at in range(result.get_schema().get_field_count())]
        sums = ", ".join(f"SUM(CAST({name} AS DOUBLE))" for name in names)
        summed = f"SELECT COUNT(*), {sums} FROM {result.alias(*names)}"
        *_, last = self.tables.execute_sql(summed).collect()
        return [float(cell) for cell in last]

    def seconds(self, query: int) -> float:
        sink = TableDescriptor.for_connector("blackhole").build()
        job = self.tables.sql_query(QUERIES[query]).execute_insert(sink)
        before = self.used()
        job.wait()
        return self.used() - before

    def used(self) -> float:
        children = psutil.Process().children(recursive=True)
        return float(sum(sum(child.cpu_times()[:2]) for child in children))


def recant(folder: Path, query: int, output: int) -> str:
    line = f"recant sql -f q{query}.sql -w 1 --emit changes --output csv"
    done = subprocess.run(
        line.split(), cwd=folder, check=True, stdout=output, stderr=subprocess.DEVNULL
    )
    return (done.stdout or b"").decode()


def recant_seconds(folder: Path, query: int) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    recant(folder, query, subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def recant_totals(folder: Path, query: int) -> list[float]:
    lines = recant(folder, query, subprocess.PIPE).splitlines()[1:]
    _, diffs, *columns = zip(*(map(float, it.split(",")) for it in lines), strict=True)
    return [fsum(diffs), *(fsum(map(mul, diffs, column)) for column in columns)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    folder = args.folder.resolve()
    flink, ratios = Flink(folder), []
    print("| Query | Flink, s | Recant, s | Ratio |\n|---|---|---|---|")
    for query in QUERIES:
        # This also warms the JVM.
        totals = zip(flink.totals(query), recant_totals(folder, query), strict=True)
        if not all(isclose(theirs, ours, rel_tol=1e-9) for theirs, ours in totals):
            raise SystemExit(f"the results of q{query} differ")
        rounds = [
            (flink.seconds(query), recant_seconds(folder, query))
            for _ in range(args.rounds)
        ]
        ratios.append(median(theirs / ours for theirs, ours in rounds))
        theirs, ours = map(median, zip(*rounds, strict=True))
        print(
            f"| q{query} | {theirs:.1f} | {ours:.2f} | {ratios[-1]:.1f}x |", flush=True
        )
    print(f"| Geometric mean | | | {geometric_mean(ratios):.1f}x |")


if __name__ == "__main__":
    main()
