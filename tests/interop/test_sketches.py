"""The base64 columns, in the libraries whose formats they have."""

import base64
import math
import random

import datasketches
import pytest
from ddsketch.pb.ddsketch_pb2 import DDSketch
from ddsketch.pb.proto import DDSketchProto
from hdrh.histogram import HdrHistogram

QUANTILES = [0, 0.01, 0.25, 0.5, 0.9, 0.99, 1]


@pytest.fixture
def sketch(recant):
    def of(kind, values):
        output = recant(f"group --agg {kind}:v --verbatim", [{"v": v} for v in values])
        return base64.b64decode(output.splitlines()[1])

    return of


def test_datadog_finds_every_quantile_within_the_accuracy(sketch, rows):
    values = sorted(row["v"] for row in rows)
    theirs = DDSketchProto.from_proto(DDSketch.FromString(sketch("ddsketch", values)))
    assert theirs.count == len(values)
    for q in QUANTILES:
        exact = values[math.floor(q * (len(values) - 1))]
        assert theirs.get_quantile_value(q) == pytest.approx(exact, rel=0.0055)


@pytest.mark.parametrize("count", [5, 1000, 50_000])
def test_datasketches_counts_the_overlap_with_its_own_hll_once(sketch, count):
    names = [f"user-{i}" for i in range(2 * count)]
    ours = datasketches.hll_sketch.deserialize(sketch("hll", names[:count]))
    assert ours.get_estimate() == pytest.approx(count, rel=0.02)

    theirs = datasketches.hll_sketch(ours.lg_config_k)
    for name in names[count // 2 :]:
        theirs.update(name)
    union = datasketches.hll_union(ours.lg_config_k)
    union.update(ours)
    union.update(theirs)
    assert union.get_estimate() == pytest.approx(len(names), rel=0.02)


def test_datasketches_reads_the_tdigest(sketch):
    rng = random.Random(1)
    values = [rng.gauss(0, 10) for _ in range(10_000)]
    theirs = datasketches.tdigest_double.deserialize(sketch("tdigest", values))
    assert theirs.get_total_weight() == len(values)
    assert theirs.get_min_value() == min(values)
    assert theirs.get_max_value() == max(values)
    # Its get_quantile is off by up to 2% of the ranks even on its own digests. get_rank is not.
    for rank, value in enumerate(sorted(values)):
        assert theirs.get_rank(value) == pytest.approx(rank / len(values), abs=0.003)


def test_hdrhistogram_reads_the_histogram(sketch):
    rng = random.Random(2)
    values = sorted(int(rng.lognormvariate(8, 2)) for _ in range(10_001))
    theirs = HdrHistogram.decode(base64.b64encode(sketch("hdr", values)))
    assert theirs.get_total_count() == len(values)
    for q in QUANTILES:
        exact = values[round(q * (len(values) - 1))]
        estimate = theirs.get_value_at_percentile(100 * q)
        assert estimate == pytest.approx(exact, rel=0.01)
