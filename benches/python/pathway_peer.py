"""The same query in Pathway, whose corrections each wait for the last one's output."""

import queue
from collections import Counter
from statistics import median
from time import perf_counter
from typing import Any

import pathway as pw

Row = dict[str, int]


def correct(corrections: list[tuple[Row, Row]]) -> tuple[float, list[tuple[Any, ...]]]:
    """Returns the median seconds, and the result.

    The rows that are never corrected are in others.csv, which is the fastest way in.
    """
    result: Counter[tuple[Any, ...]] = Counter()
    ended: queue.SimpleQueue[None] = queue.SimpleQueue()
    seconds: list[float] = []
    with open("others.csv") as lines:
        rows = sum(1 for _ in lines) - 1 + len(corrections)

    class Corrections(pw.io.python.ConnectorSubject):  # type: ignore[misc]
        def run(self) -> None:
            for wrong, _ in corrections:
                self.next(**wrong)
            self.commit()
            while sum(row[2] * count for row, count in result.copy().items()) < rows:
                ended.get()
            for wrong, right in corrections:
                began, awaited = perf_counter(), changes[0] + 2
                self.delete(**wrong)
                self.next(**right)
                self.commit()
                while changes[0] < awaited:
                    ended.get()
                seconds.append(perf_counter() - began)

    def take(key: object, row: Row, time: int, is_addition: bool) -> None:
        result[tuple(row.values())] += 1 if is_addition else -1
        changes[0] += 1

    changes, sale = [0], pw.schema_from_types(time=int, shop=int, cents=int)
    keyed = pw.schema_builder(
        {
            name: pw.column_definition(dtype=int, primary_key=name == "time")
            for name in sale.column_names()
        }
    )
    shop = pw.schema_from_types(shop=int, region=int)
    sales = pw.io.csv.read("others.csv", schema=sale, mode="static").concat_reindex(
        pw.io.python.read(Corrections(), schema=keyed, autocommit_duration_ms=None)
    )
    shops, this = pw.io.csv.read("shops.csv", schema=shop, mode="static"), pw.this
    sums = (
        sales.join(shops, sales.shop == shops.shop)
        .select(shops.region, sales.cents, start=sales.time - sales.time % 60000)
        .groupby(this.region, this.start)
        .reduce(
            this.region,
            this.start,
            n=pw.reducers.count(),
            total=pw.reducers.sum(this.cents),
            all=pw.reducers.sorted_tuple(this.cents),
        )
    )
    shown = sums.with_columns(middle=this.all[(this.n - 1) // 2]).without(this.all)
    pw.io.subscribe(shown, take, on_time_end=lambda time: ended.put(None))
    pw.run(monitoring_level=pw.MonitoringLevel.NONE)
    return median(seconds), list(result.elements())
