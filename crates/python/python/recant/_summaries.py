"""Summaries of values that can be taken back, merged and saved."""

from decimal import Decimal
from typing import ClassVar, Generic, Self, TypeVar

from recant import _native
from recant._errors import StateError

Number = int | float | Decimal
Value = TypeVar("Value")


class Summary(Generic[Value]):
    """What it gives depends only on how often each value has been added, less retracted."""

    _KIND: ClassVar[str]

    def __init__(self, parameter: float) -> None:
        self._state = _native.Summary(self._KIND, parameter)

    def add(self, value: Value | None, times: int = 1) -> None:
        """Adds a value. None is skipped."""
        if value is not None:
            self._state.update(value, times)

    def retract(self, value: Value | None, times: int = 1) -> None:
        """Takes a value back."""
        self.add(value, -times)

    def merge(self, other: Self) -> None:
        """Adds all that another has, which must have the same parameter."""
        self._state.merge(other._state.copy() if other is self else other._state)

    def to_bytes(self) -> bytes:
        """Its whole state, which every later release reads. Pickles use this too."""
        return self._state.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """What `to_bytes` saved."""
        summary = cls.__new__(cls)
        summary._state = _native.Summary.from_bytes(data)
        if (kind := summary._state.kind()) != cls._KIND:
            raise StateError(f"these bytes are those of {kind}, not of {cls._KIND}")
        return summary

    def __reduce__(self) -> tuple[object, ...]:
        return type(self).from_bytes, (self.to_bytes(),)


class ExactSum(Summary[Number]):
    """A sum that is rounded only when it is read."""

    # A pickle names its class, so this is where it stays.
    __module__ = "recant"
    _KIND = "ExactSum"

    def __init__(self) -> None:
        super().__init__(0)

    def count(self) -> int:
        """The number of values."""
        return self._state.count()

    def sum(self) -> float | None:
        """The float that is nearest to the sum, or None if there are no values."""
        found = self._state.sum()
        return None if found is None else found[1]

    def decimal(self) -> Decimal | None:
        """The sum of integers and decimals, to 38 digits."""
        found = self._state.sum()
        return None if found is None else Decimal(found[0])

    def mean(self) -> float | None:
        """The float that is nearest to the mean."""
        return self._state.mean()


class Quantiles(Summary[Number]):
    def count(self) -> int:
        """The number of values."""
        return self._state.count()

    def quantile(self, fraction: float) -> float | None:
        """The least value that this `fraction` of all are at or below."""
        return self._state.quantile(fraction)


class ExactQuantiles(Quantiles):
    """Exact quantiles, from a count for each distinct value."""

    __module__ = "recant"
    _KIND = "ExactQuantiles"

    def __init__(self) -> None:
        super().__init__(0)


class DDSketch(Quantiles):
    """Quantiles that are within a relative `accuracy` of the true ones."""

    __module__ = "recant"
    _KIND = "DDSketch"

    def __init__(self, accuracy: float = 0.01) -> None:
        super().__init__(accuracy)


class HdrHistogram(Quantiles):
    """Quantiles of whole numbers from 0 up, to so many significant `digits`."""

    __module__ = "recant"
    _KIND = "HdrHistogram"

    def __init__(self, digits: int = 3) -> None:
        super().__init__(digits)


class HyperLogLog(Summary[Number | str | bytes]):
    """An estimate of the number of distinct values, from 2^`precision` registers."""

    __module__ = "recant"
    _KIND = "HyperLogLog"

    def __init__(self, precision: int = 14) -> None:
        super().__init__(precision)

    def estimate(self) -> int:
        """The number of distinct values."""
        return self._state.count()
