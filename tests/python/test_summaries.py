"""The summaries against lists of values."""

import copy
import math
import random
from decimal import Decimal
from fractions import Fraction

import pytest
import recant

KINDS = [
    recant.ExactSum,
    recant.ExactQuantiles,
    recant.DDSketch,
    recant.HdrHistogram,
    recant.HyperLogLog,
]


def test_any_history_gives_the_figures_of_what_is_left():
    rng, values = random.Random(1), []
    total, exact, sketch, histogram, distinct = summaries = [kind() for kind in KINDS]
    for _ in range(60):
        added = [rng.randrange(1, 10 ** rng.randint(1, 9)) for _ in range(9)]
        rng.shuffle(values)
        wrong, values = values[:5], sorted(values[5:] + added)
        for summary in summaries:
            part = type(summary)()
            for value in added:
                part.add(value)
            summary.merge(copy.deepcopy(part))
            for value in wrong:
                summary.retract(value)
        median = values[math.ceil(len(values) / 2) - 1]
        assert (total.count(), total.decimal()) == (len(values), sum(values))
        assert total.mean() == float(Fraction(sum(values), len(values)))
        assert exact.quantile(0.5) == median
        assert sketch.quantile(0.5) == pytest.approx(median, rel=0.01)
        assert histogram.quantile(0.5) == pytest.approx(median, rel=0.001)
        assert distinct.estimate() == pytest.approx(len(set(values)), rel=0.02, abs=2)


def test_floats_keep_their_bits_and_decimals_their_digits():
    floats, decimals = recant.ExactSum(), recant.ExactSum()
    for text in "0.1", "0.2":
        floats.add(float(text))
        decimals.add(Decimal(text))
    assert (floats.sum(), decimals.decimal()) == (0.1 + 0.2, Decimal("0.3"))


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_bytes_are_refused(kind):
    summary = kind()
    summary.add(7)
    saved = summary.to_bytes()
    for at in range(len(saved)):
        for damaged in (
            saved[:at],
            saved[:at] + bytes([saved[at] ^ 1]) + saved[at + 1 :],
        ):
            with pytest.raises(recant.StateError):
                kind.from_bytes(damaged)
    with pytest.raises(recant.StateError, match=kind.__name__):
        KINDS[KINDS.index(kind) - 1].from_bytes(saved)


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda: recant.ExactSum().add("1"), recant.DataError),
        (lambda: recant.HdrHistogram().add(-1), recant.DataError),
        (lambda: recant.DDSketch(2), recant.UsageError),
        (lambda: recant.DDSketch().quantile(1.5), recant.UsageError),
        (lambda: recant.DDSketch(0.1).merge(recant.DDSketch(0.001)), recant.UsageError),
        (lambda: recant.DDSketch().merge(recant.ExactSum()), recant.UsageError),
    ],
)
def test_mistakes_raise(mistake, error):
    with pytest.raises(error):
        mistake()
