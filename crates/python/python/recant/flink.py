"""Recant's aggregates for PyFlink, which stay exact when rows are retracted.

Each function here gives an `Aggregate`, whose `table()` is for the Table API and SQL, and
whose `window()` is for a DataStream. Their state is saved by `to_bytes`, so a checkpoint
opens in every later release. Each of Flink's Python workers needs this package.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import Any

from pyflink import datastream, table
from pyflink.table import DataTypes
from pyflink.table.udf import udaf

from recant._summaries import DDSketch, ExactQuantiles, ExactSum, HyperLogLog, Summary

__all__ = [
    "Aggregate",
    "approx_count_distinct",
    "approx_percentile",
    "exact_mean",
    "exact_sum",
    "percentile",
]


@dataclass(frozen=True)
class Aggregate:
    """What `make`s an empty summary, what is `read` from one, and the SQL type of that."""

    name: str
    make: Callable[[], Summary[Any]]
    read: Callable[[Any], object]
    result_type: str = "DOUBLE"

    def table(self) -> Any:
        """An aggregate function of one argument, with `retract` and `merge`."""
        # Flink keeps a Python accumulator as a pickle, whatever its type is said to be.
        state = DataTypes.ARRAY(DataTypes.BYTES())
        result = getattr(DataTypes, self.result_type)()
        return udaf(
            _TableFunction(self),
            result_type=result,
            accumulator_type=state,
            name=self.name,
        )

    def window(
        self,
        windowed: Any,
        value: Callable[[Any], object] = lambda element: element,
        diff: Callable[[Any], int] | None = None,
    ) -> Any:
        """A DataStream with the result of each element's `value`, for each of the windows.

        An element counts `diff` times, and is taken back if that is negative. Without a
        `diff`, that is so for a `Row` of the kind DELETE or UPDATE_BEFORE.
        """
        function = _WindowFunction(self, value, diff or _diff_of_kind)
        # When windows merge, PyFlink keeps only one of their accumulators, but all their elements.
        if isinstance(windowed._window_assigner, datastream.MergingWindowAssigner):
            return windowed.apply(_OfElements(function))
        return windowed.aggregate(function)


def exact_sum() -> Aggregate:
    """The sum, rounded once."""
    return Aggregate("exact_sum", ExactSum, ExactSum.sum)


def exact_mean() -> Aggregate:
    """The mean, rounded once."""
    return Aggregate("exact_mean", ExactSum, ExactSum.mean)


def percentile(fraction: float) -> Aggregate:
    """The least value that this `fraction` of all are at or below."""
    return Aggregate("percentile", ExactQuantiles, methodcaller("quantile", fraction))


def approx_percentile(fraction: float, accuracy: float = 0.01) -> Aggregate:
    """The same within a relative `accuracy`, from a small state."""
    read = methodcaller("quantile", fraction)
    return Aggregate("approx_percentile", partial(DDSketch, accuracy), read)


def approx_count_distinct(precision: int = 14) -> Aggregate:
    """An estimate of the number of distinct values."""
    make = partial(HyperLogLog, precision)
    return Aggregate("approx_count_distinct", make, HyperLogLog.estimate, "BIGINT")


class _TableFunction(table.AggregateFunction):  # type: ignore[misc]
    def __init__(self, aggregate: Aggregate) -> None:
        self._aggregate = aggregate

    def create_accumulator(self) -> list[Summary[Any]]:
        return [self._aggregate.make()]

    def accumulate(self, state: list[Summary[Any]], value: object) -> None:
        state[0].add(value)

    def retract(self, state: list[Summary[Any]], value: object) -> None:
        state[0].retract(value)

    def merge(
        self, state: list[Summary[Any]], others: Iterable[list[Summary[Any]]]
    ) -> None:
        for [other] in others:
            state[0].merge(other)

    def get_value(self, state: list[Summary[Any]]) -> object:
        return self._aggregate.read(state[0])


@dataclass
class _WindowFunction(datastream.AggregateFunction):  # type: ignore[misc]
    aggregate: Aggregate
    value: Callable[[Any], object]
    diff: Callable[[Any], int]

    def create_accumulator(self) -> Summary[Any]:
        return self.aggregate.make()

    def add(self, element: object, state: Summary[Any]) -> Summary[Any]:
        state.add(self.value(element), self.diff(element))
        return state

    def merge(self, state: Summary[Any], other: Summary[Any]) -> Summary[Any]:
        state.merge(other)
        return state

    def get_result(self, state: Summary[Any]) -> object:
        return self.aggregate.read(state)


@dataclass
class _OfElements(datastream.WindowFunction):  # type: ignore[misc]
    function: _WindowFunction

    def apply(
        self, key: object, window: object, elements: Iterable[object]
    ) -> list[object]:
        state = self.function.create_accumulator()
        for element in elements:
            self.function.add(element, state)
        return [self.function.get_result(state)]


def _diff_of_kind(element: Any) -> int:
    kind = element.get_row_kind().name if hasattr(element, "get_row_kind") else ""
    return -1 if kind in ("DELETE", "UPDATE_BEFORE") else 1
