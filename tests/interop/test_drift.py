"""Outliers and drift of public data, against scipy. RECANT_DATA names the folder of the data sets."""

import csv
import io
import json
import os
import subprocess
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import median_abs_deviation, wasserstein_distance

DAY = 86_400_000
MOSTLY_ZERO = "ec2_disk_write_bytes_1ef3de"
METRICS = [
    "nyc_taxi",
    "machine_temperature_system_failure",
    "ec2_request_latency_system_failure",
    "ec2_cpu_utilization_825cc2",
    "elb_request_count_8c0756",
]


def data(name):
    return Path(os.environ["RECANT_DATA"], name)


def run(line, *files):
    """The rows and the notes."""
    command = [os.environ["RECANT_BINARY"], *line.split(), *files]
    done = subprocess.run(command, capture_output=True, check=True, text=True)
    return list(csv.DictReader(io.StringIO(done.stdout))), done.stderr


def metric(name):
    file = data(f"metrics/{name}.csv")
    rows = csv.DictReader(file.read_text().splitlines())
    return file, [(row["timestamp"], float(row["value"])) for row in rows]


def documents(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def leaves(value, path="$"):
    if isinstance(value, dict) and value:
        for key, child in value.items():
            yield from leaves(child, f"{path}.{key}")
    elif isinstance(value, list) and value:
        for child in value:
            yield from leaves(child, f"{path}[*]")
    else:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        yield path, value if is_number or value is None else json.dumps(value)


def by_path(sample):
    values = defaultdict(list)
    for path, value in (leaf for document in sample for leaf in leaves(document)):
        values[path].append(value)
    return values


def check_outliers(rows, values, threshold):
    median, mad = np.median(values), median_abs_deviation(values)
    spread = mad / 0.6745 or 1.253314 * np.mean(np.abs(np.array(values) - median))
    scores = {v: (v - median) / spread for v in values} if spread else {}
    counts = Counter(v for v in values if abs(scores.get(v, 0)) > threshold)
    found = [(float(row["value"]), int(row["count"])) for row in rows]
    assert found == sorted(counts.items())
    z = [scores[value] for value, _ in found]
    assert [float(row["z"]) for row in rows] == pytest.approx(z, rel=1e-12)


def check_drift(row, *sides):
    assert [int(row["old_count"]), int(row["new_count"])] == list(map(len, sides))
    old, new = ([v for v in side if v is not None] for side in sides)
    if not old or not new:
        assert row["jsd"] == row["wasserstein"] == ""
        return
    support = list(Counter(old + new))
    shares = [[counts[v] for v in support] for counts in map(Counter, [old, new])]
    jsd = jensenshannon(shares[0], shares[1], base=2) ** 2
    assert float(row["jsd"]) == pytest.approx(jsd, abs=1e-12)
    if any(isinstance(value, str) for value in support):
        assert row["wasserstein"] == ""
    else:
        distance = wasserstein_distance(old, new)
        assert float(row["wasserstein"]) == pytest.approx(distance, rel=1e-10)


@pytest.mark.parametrize("name", METRICS)
def test_outliers_of_metrics(name):
    file, series = metric(name)
    rows, notes = run("outliers --value value --threshold 2", file)
    assert rows and not notes
    check_outliers(rows, [value for _, value in series], 2)


def test_a_metric_that_is_mostly_zero_has_outliers():
    file, series = metric(MOSTLY_ZERO)
    rows, notes = run("outliers --value value", file)
    assert rows and not notes
    check_outliers(rows, [value for _, value in series], 3.5)


def test_outliers_of_magnitudes_in_each_network():
    file, magnitudes = data("json/earthquakes.jsonl"), defaultdict(list)
    for quake in documents(file):
        magnitudes[quake["properties"]["net"]].append(quake["properties"]["mag"])
    rows, _ = run("outliers --value properties.mag --key properties.net", file)
    assert rows
    for net, values in magnitudes.items():
        check_outliers([r for r in rows if r["properties.net"] == net], values, 3.5)


@pytest.mark.parametrize("name", [*METRICS, MOSTLY_ZERO])
def test_drift_of_metrics_from_day_to_day(name):
    (file, series), days = metric(name), defaultdict(list)
    for time, value in series:
        days[time[:10]].append(value)
    rows, _ = run("drift --time timestamp --size 1d", file)
    for row, (old, new) in zip(rows, pairwise(sorted(days)), strict=True):
        assert (row["path"], row["window_start"]) == ("$.value", f"{new}T00:00:00Z")
        check_drift(row, days[old], days[new])


@pytest.mark.parametrize("name", ["earthquakes", "cloudfront_shapes"])
def test_drift_between_the_halves_of_a_file(name, tmp_path):
    whole = documents(data(f"json/{name}.jsonl"))
    halves = {"old": whole[: len(whole) // 2], "new": whole[len(whole) // 2 :]}
    files = [tmp_path / f"{side}.jsonl" for side in halves]
    for file, half in zip(files, halves.values()):
        file.write_text("\n".join(map(json.dumps, half)))
    old, new = map(by_path, halves.values())
    rows, _ = run("drift", *files)
    assert [row["path"] for row in rows] == sorted(old | new)
    for row in rows:
        check_drift(row, old[row["path"]], new[row["path"]])


def test_drift_of_earthquakes_that_arrive_out_of_order():
    file, quakes = data("json/earthquakes.jsonl"), defaultdict(list)
    for quake in documents(file):
        quakes[quake["properties"].pop("time") // DAY * DAY].append(quake)
    days = {start: by_path(quakes[start]) for start in sorted(quakes)}
    rows, _ = run("drift --time properties.time --size 1d", file)
    assert len(rows) == sum(len(old | new) for old, new in pairwise(days.values()))
    for row in rows:
        start, path = int(row["window_start"]), row["path"]
        check_drift(row, days[start - DAY][path], days[start][path])
