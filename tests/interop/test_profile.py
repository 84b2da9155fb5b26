"""Profiles of public data, against scipy. RECANT_DATA names the folder of the data sets."""

import csv
import gzip
import json
import os
import subprocess
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare, entropy, median_abs_deviation

LAW = np.log10(1 + 1 / np.arange(1, 10))
TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
FILES = [
    "json/earthquakes.jsonl",
    "json/cloudfront_shapes.jsonl",
    "benford/gdp.csv",
    "benford/city_populations.csv.gz",
    "metrics/nyc_taxi.csv",
    "metrics/machine_temperature_system_failure.csv",
    "metrics/ec2_request_latency_system_failure.csv",
    "metrics/ec2_cpu_utilization_825cc2.csv",
    "metrics/ec2_disk_write_bytes_1ef3de.csv",
    "metrics/elb_request_count_8c0756.csv",
]


def close(expected):
    return pytest.approx(expected, rel=1e-11, abs=1e-11)


def profile(name, *flags):
    file = Path(os.environ["RECANT_DATA"], name)
    command = [os.environ["RECANT_BINARY"], "profile", file, "--output", "jsonl"]
    done = subprocess.run([*command, *flags], capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def cell(text):
    try:
        return json.loads(text) if text[0] in "-0123456789" else text
    except json.JSONDecodeError:
        return text


def documents(name):
    file = Path(os.environ["RECANT_DATA"], name)
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as lines:
        if file.suffix == ".jsonl":
            return [json.loads(line) for line in lines]
        rows = csv.DictReader(lines)
        return [{key: cell(v) if v else None for key, v in r.items()} for r in rows]


def walk(value, path="$"):
    yield path, value
    if isinstance(value, dict):
        for key, child in value.items():
            yield from walk(child, f"{path}.{key}")
    elif isinstance(value, list):
        for child in value:
            yield from walk(child, f"{path}[*]")


def scalar(value):
    """With its type, which sorts as Recant's do, and keeps True apart from 1."""
    kind = TYPES[type(value)]
    return (kind, value) if kind in ("boolean", "number", "string") else None


def bits(counts):
    return entropy(list(counts.values()), base=2)


def check_numbers(row, numbers):
    assert (row["min"], row["max"]) == (min(numbers), max(numbers))
    assert row["median"] == close(np.median(numbers))
    assert row["mean"] == close(np.mean(numbers))
    assert row["mad"] == close(median_abs_deviation(numbers))
    for percent in (1, 25, 75, 99):
        rank = -(-percent * len(numbers) // 100) - 1
        assert row[f"p{percent}"] == sorted(numbers)[rank]

    sizes = [abs(number) for number in numbers if number]
    different = len(set(numbers) - {0})
    signs = [-n for n in numbers if n < 0], [n for n in numbers if n > 0]
    commoner = sorted(max(reversed(signs), key=len))
    tail = len(commoner) // 20
    if len(sizes) < 110 or different < 9 or commoner[-1 - tail] < 100 * commoner[tail]:
        assert row["benford_chi2"] is None
        return
    digits = np.bincount([int(repr(n).lstrip("0.")[0]) for n in sizes], minlength=10)[
        1:
    ]
    assert row["benford_digits"] == list(digits)
    assert row["benford_chi2"] == close(chisquare(digits, LAW * len(sizes)).statistic)
    assert row["benford_deviation"] == close(np.abs(digits / len(sizes) - LAW).mean())


@pytest.mark.parametrize("name", FILES)
def test_the_figures_of_every_path(name):
    values, present, everything = defaultdict(list), Counter(), documents(name)
    for document in everything:
        present.update({path for path, _ in walk(document)})
        for path, value in walk(document):
            values[path].append(value)
    for path, found in list(values.items()):
        arrays = [value for value in found if isinstance(value, list)]
        lengths = {len(array) for array in arrays}
        is_flat = not any(isinstance(v, list | dict) for a in arrays for v in a)
        if len(lengths) == 1 and 2 <= min(lengths) <= 6 and is_flat:
            for index, place in enumerate(zip(*arrays, strict=True)):
                values[f"{path}[{index}]"] = list(place)
                present[f"{path}[{index}]"] = present[f"{path}[*]"]

    rows = profile(name)
    assert [row["path"] for row in rows] == sorted(values)
    for row in rows:
        found = values[row["path"]]
        counts = Counter(filter(None, map(scalar, found)))
        top = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:5]
        assert (row["count"], row["nulls"]) == (len(found), found.count(None))
        assert row["absent"] == len(everything) - present[row["path"]]
        assert row["types"] == Counter(TYPES[type(value)] for value in found)
        assert row["distinct"] == len(counts)
        assert row["top"] == [[value, count] for (_, value), count in top]
        assert row["entropy"] == (close(bits(counts)) if counts else None)
        if len(counts) > 1:
            most = np.log2(len(counts))
            assert row["normalized_entropy"] == close(bits(counts) / most)
        if numbers := [value for kind, value in counts.elements() if kind == "number"]:
            check_numbers(row, numbers)
        else:
            assert row["median"] is None


def test_gdp_follows_benford_and_a_list_of_larger_cities_does_not():
    gdp = {row["path"]: row for row in profile("benford/gdp.csv")}
    cities = {row["path"]: row for row in profile("benford/city_populations.csv.gz")}
    assert round(gdp["$.Value"]["benford_deviation"], 4) == 0.0028
    assert round(cities["$.population"]["benford_deviation"], 4) == 0.0208
    assert gdp["$.Year"]["benford_deviation"] is None


@pytest.mark.parametrize("name", FILES[:5])
def test_the_exact_figures_are_within_the_bounds_of_sketched_ones(name):
    sketches = profile(name, "--approximate", "--append-only")
    for exact, sketched in zip(profile(name, "--top", "1000"), sketches, strict=True):
        assert sketched["distinct_low"] is None or (
            sketched["distinct_low"] <= exact["distinct"] <= sketched["distinct_high"]
        )
        if exact["entropy"] is not None:
            low, high = sketched["entropy_low"], sketched["entropy_high"]
            assert low - 1e-9 <= exact["entropy"] <= high + 1e-9
        if exact["median"] is not None:
            error = sketched["relative_error"]
            for figure in ("min", "max", "p25", "p99"):
                assert sketched[figure] == pytest.approx(exact[figure], rel=error)
            assert abs(sketched["mad"] - exact["mad"]) <= sketched["mad_error"]
        counts = {scalar(value): count for value, count in exact["top"]}
        for value, count, error in sketched["top"]:
            assert scalar(value) not in counts or (
                count - error <= counts[scalar(value)] <= count
            )


@pytest.mark.parametrize("name", [FILES[0], FILES[2]])
def test_every_pair_of_fields(name):
    fields = [
        {path: scalar(v) for path, v in walk(d) if scalar(v) and "[*]" not in path}
        for d in documents(name)
    ]
    rows = {(row["x"], row["y"]): row for row in profile(name, "--pairs")}
    for x, y in permutations(set().union(*fields), 2):
        cells = Counter((f[x], f[y]) for f in fields if x in f and y in f)
        if not cells:
            continue
        row, total = rows.pop((x, y)), cells.total()
        xs, ys = (Counter(pair[side] for pair in cells.elements()) for side in (0, 1))
        assert (row["count"], row["distinct_x"]) == (total, len(xs))
        assert row["entropy_y"] == close(bits(ys))
        assert row["conditional_entropy"] == close(bits(cells) - bits(xs))

        ranked = sorted(
            (-n * total / (xs[a] * ys[b]), -n, a, b)
            for (a, b), n in cells.items()
            if n >= max(2, total / 1000)
        )
        assert row["pmi"] == [
            [a[1], b[1], close(np.log2(-lift)), -n] for lift, n, a, b in ranked[:5]
        ]
    assert not rows
