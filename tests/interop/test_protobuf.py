"""`--output protobuf`, through stubs that protoc makes from the schema."""

import io
import json
import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import datasketches
import pytest
from google.protobuf.proto import parse_length_prefixed
from grpc_tools import protoc

PROTO = Path(__file__).parents[2] / "proto"


@pytest.fixture(scope="module")
def v1(tmp_path_factory):
    out = tmp_path_factory.mktemp("stubs")
    flags = [f"--proto_path={PROTO}", f"--python_out={out}"]
    assert protoc.main(["protoc", *flags, "recant/v1/results.proto"]) == 0
    return SimpleNamespace(**runpy.run_path(out / "recant/v1/results_pb2.py"))


@pytest.fixture
def messages(recant, v1):
    def run(line, rows):
        stream = io.BytesIO(recant(f"{line} --output protobuf", rows))
        return list(iter(lambda: parse_length_prefixed(v1.ResultRow, stream), None))

    return run


def number(named):
    return getattr(named.value.number, named.value.number.WhichOneof("kind"))


def test_windows_have_their_keys_bounds_and_sums(
    messages, v1, by_minute, rows, minutes, written_sum
):
    found = messages(f"{by_minute} --agg sum:v", rows)
    assert len(found) == len(minutes)
    for row in found:
        assert (row.diff, row.HasField("epoch")) == (1, False)
        assert row.window.end - row.window.start == 60_000
        assert row.window.unit == v1.TIME_UNIT_MILLISECONDS
        assert (row.keys[0].name, row.values[0].name) == ("host", "sum_v")
        values = minutes[row.keys[0].text, row.window.start]
        assert number(row.values[0]) == written_sum(values)


def test_a_decimal_arrives_in_full_beside_its_nearest_double(messages):
    rows = [{"v": "12345678901234567.89"}, {"v": "0.01"}]
    (row,) = messages("group --agg sum:v", rows)
    total = row.values[0].value.number
    assert (total.decimal, total.real) == ("12345678901234567.9", 12345678901234567.9)


def test_a_change_log_adds_up_to_the_result(messages, rows):
    log = messages("group --key host --agg count --batch 1000 --emit changes", rows)
    assert {row.epoch for row in log} == {0, 1, 2}
    net = Counter()
    for row in log:
        net[row.keys[0].text, number(row.values[0])] += row.diff
    assert net == Counter(Counter(row["host"] for row in rows).items())


def test_every_kind_of_value_arrives(messages, v1):
    rows = [{"k": None, "v": 2**63 - 1, "none": None, "name": "x"}] * 3
    (row,) = messages("group --key k --agg sum:v,mean:none,top1:name,hll:name", rows)
    total, mean, top, hll = (named.value for named in row.values)
    assert not row.keys[0].HasField("text") and not row.HasField("window")
    assert int(total.number.big_integer) == 3 * (2**63 - 1)
    assert mean.WhichOneof("kind") == "null"
    assert json.loads(top.json) == [["x", 3]]
    assert hll.sketch.kind == v1.SKETCH_KIND_HYPERLOGLOG
    assert hll.sketch.format == v1.SKETCH_FORMAT_DATASKETCHES
    theirs = datasketches.hll_sketch.deserialize(hll.sketch.data)
    assert round(theirs.get_estimate()) == 1
