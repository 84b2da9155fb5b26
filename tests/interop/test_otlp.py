"""`--output otlp`, through OpenTelemetry's own messages."""

import math
import os
import pty
import subprocess
from collections import Counter

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceRequest,
)
from opentelemetry.proto.metrics.v1.metrics_pb2 import AGGREGATION_TEMPORALITY_DELTA


def metrics(output, name):
    return [
        metric
        for resource in ExportMetricsServiceRequest.FromString(output).resource_metrics
        for scope in resource.scope_metrics
        for metric in scope.metrics
        if metric.name == name
    ]


def points(output, name, kind):
    """By (host, start in milliseconds)."""
    found = {}
    for metric in metrics(output, name):
        for point in getattr(metric, kind).data_points:
            (host,) = point.attributes
            assert host.key == "host"
            assert point.time_unix_nano - point.start_time_unix_nano == 60 * 10**9
            found[host.value.string_value, point.start_time_unix_nano / 10**6] = point
    return found


def test_numbers_are_gauges(recant, by_minute, rows, minutes):
    output = recant(f"{by_minute} --agg count,sum:v --output otlp", rows)
    counts, sums = points(output, "count", "gauge"), points(output, "sum_v", "gauge")
    assert counts.keys() == sums.keys() == minutes.keys()
    for window, values in minutes.items():
        assert counts[window].as_int == len(values)
        assert sums[window].as_double == math.fsum(values)


def test_a_sketch_has_each_value_in_its_bucket(recant, by_minute, rows, minutes):
    output = recant(f"{by_minute} --agg ddsketch:v --output otlp", rows)
    histogram = metrics(output, "ddsketch_v")[0].exponential_histogram
    assert histogram.aggregation_temporality == AGGREGATION_TEMPORALITY_DELTA
    found = points(output, "ddsketch_v", "exponential_histogram")
    assert found.keys() == minutes.keys()
    for window, values in minutes.items():
        point = found[window]
        assert (point.count, point.zero_count) == (len(values), values.count(0))
        for sign, buckets in [(1, point.positive), (-1, point.negative)]:
            logs = [math.log2(sign * v) for v in values if sign * v > 0]
            expected = Counter(math.ceil(log * 2**point.scale) - 1 for log in logs)
            counts = dict(enumerate(buckets.bucket_counts, buckets.offset))
            assert Counter(counts) == expected


def test_a_terminal_gets_no_binary():
    line = "group --agg count --output otlp"
    controller, terminal = pty.openpty()
    with open(controller), open(terminal, "w") as screen:
        done = subprocess.run(
            [os.environ["RECANT_BINARY"], *line.split()],
            input=b"v\n1\n",
            stdout=screen,
            stderr=subprocess.PIPE,
            check=False,
        )
    assert done.returncode == 2 and b"-o FILE" in done.stderr
