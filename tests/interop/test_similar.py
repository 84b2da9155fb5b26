"""Near-duplicates and canonical text of public data. RECANT_DATA names the folder of the data sets."""

import csv
import io
import json
import os
import struct
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import coo_array, triu
from scipy.sparse.csgraph import connected_components

SHAPES = "json/cloudfront_shapes.jsonl"
QUAKES = "json/earthquakes.jsonl"
CASES = [
    (SHAPES, None, "values", 0.8),
    (SHAPES, None, "values", 0.5),
    (SHAPES, "shape", "values", 0.8),
    (SHAPES, "shape", "paths", 0.8),
    (QUAKES, None, "values", 0.4),
    (QUAKES, "properties", "values", 0.4),
]


def data(name):
    return Path(os.environ["RECANT_DATA"], name)


def run(line, *files, text=""):
    command = [os.environ["RECANT_BINARY"], *line.split(), *files]
    return subprocess.run(
        command, input=text.encode(), capture_output=True, check=True
    ).stdout


def table(line, *files, text=""):
    return list(csv.reader(io.StringIO(run(line, *files, text=text).decode())))[1:]


@cache
def documents(name):
    return [json.loads(line) for line in data(name).read_bytes().splitlines()]


def leaves(value, path=()):
    if value and isinstance(value, dict):
        for key, child in value.items():
            yield from leaves(child, (*path, key))
    elif value and isinstance(value, list):
        for child in value:
            yield from leaves(child, (*path, None))
    else:
        is_number = type(value) in (int, float)
        yield path, value if is_number else json.dumps(value)


@cache
def true_pairs(name, column, features, threshold):
    """Every two rows are compared, by a product of sparse matrices."""
    numbers, cells = {}, set()
    for row, document in enumerate(documents(name)):
        for leaf in leaves(document[column] if column else document):
            feature = leaf if features == "values" else leaf[0]
            cells.add((row, numbers.setdefault(feature, len(numbers))))
    has = coo_array((np.ones(len(cells)), tuple(zip(*cells)))).tocsr()
    sizes, shared = has.sum(axis=1), triu(has @ has.T, k=1)
    jaccard = shared.data / (sizes[shared.row] + sizes[shared.col] - shared.data)
    near = jaccard >= threshold
    pairs = zip(shared.row[near].tolist(), shared.col[near].tolist())
    return dict(zip(pairs, jaccard[near].tolist()))


@pytest.mark.parametrize("name, column, features, threshold", CASES)
def test_nearly_all_pairs_are_found_and_none_is_false(
    name, column, features, threshold
):
    line = f"similar --features {features} --threshold {threshold}"
    line += f" --value {column}" if column else ""
    rows = table(f"{line} --pairs", data(name))
    found = {(int(a), int(b)): float(similarity) for a, b, similarity in rows}
    truth = true_pairs(name, column, features, threshold)
    print(f"{len(found)} of {len(truth)} pairs")
    assert len(found) == len(rows) and found.items() <= truth.items()
    assert len(found) >= 0.98 * len(truth) > 100

    count, ends = len(documents(name)), tuple(zip(*found))
    links = coo_array((np.ones(len(found)), ends), shape=(count, count))
    _, labels = connected_components(links, directed=False)
    least = {}
    expected = [
        [str(row), str(least.setdefault(labels[row], row))]
        for row in sorted({*ends[0], *ends[1]})
    ]
    assert table(line, data(name)) == expected


@pytest.mark.parametrize("flag", ["", "--pairs"])
def test_retracting_most_shapes_gives_what_a_fresh_run_does(flag):
    def lines(rows, diff):
        return "".join(
            json.dumps({"id": row, "diff": diff, **documents(SHAPES)[row]}) + "\n"
            for row in rows
        )

    rows = np.random.default_rng(1).permutation(len(documents(SHAPES))).tolist()
    line = f"similar --input jsonl --id id --diff diff --threshold 0.6 {flag}"
    history = lines(rows, 1) + lines(rows[1500:], -1)
    fresh = table(f"{line} -w 1", text=lines(rows[:1500], 1))
    assert table(f"{line} --batch 500 -w 3", text=history) == fresh
    assert len(fresh) > 500


@pytest.mark.parametrize(
    "name", ["arrays", "french", "structures", "unicode", "values", "weird"]
)
def test_the_reference_documents_come_out_byte_for_byte(name):
    text = data(f"rfc8785/input/{name}.json").read_text(encoding="utf-8")
    expected = data(f"rfc8785/output/{name}.json").read_bytes()
    assert run("canon", text=text.replace("\n", " ")) == expected + b"\n"


def test_the_reference_numbers_come_out_byte_for_byte():
    lines = data("rfc8785/es6_numbers_10k.txt").read_text().splitlines()
    bits, expected = zip(*(line.split(",") for line in lines))
    numbers = [struct.unpack(">d", bytes.fromhex(it.zfill(16)))[0] for it in bits]
    printed = run("canon", text="\n".join(map(repr, numbers))).decode()
    assert len(expected) == 10_000 and tuple(printed.splitlines()) == expected
