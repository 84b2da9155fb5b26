"""`recant.flink` on Flink itself. It needs Java, and this package with its extra `flink`."""

import math
import random
import re
import runpy
import time
from collections import defaultdict
from pathlib import Path

import pytest
from pyflink.common import (
    Configuration,
    Duration,
    Row,
    RowKind,
    Time,
    Types,
    WatermarkStrategy,
)
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.window import EventTimeSessionWindows, TumblingEventTimeWindows
from pyflink.table import StreamTableEnvironment
from recant import flink

KIND = Types.ROW_NAMED(["k", "v"], [Types.STRING(), Types.DOUBLE()])
AGGREGATES = {
    "total": flink.exact_sum(),
    "p90": flink.percentile(0.9),
    "near_p90": flink.approx_percentile(0.9),
    "kinds": flink.approx_count_distinct(),
}


def environments(settings=None):
    configuration = Configuration()
    for name, value in ({"parallelism.default": "1"} | (settings or {})).items():
        configuration.set_string(name, value)
    env = StreamExecutionEnvironment.get_execution_environment(configuration)
    tables = StreamTableEnvironment.create(env)
    for name, aggregate in AGGREGATES.items():
        tables.create_temporary_function(name, aggregate.table())
    return env, tables


def history(seed):
    """Changes, and the values that they leave for each key."""
    rng, changes, left = random.Random(seed), [], defaultdict(list)
    for _ in range(600):
        values = left[key := rng.choice("abc")]
        if len(values) > 1 and rng.random() < 0.4:
            changes.append((key, values.pop(rng.randrange(len(values))), -1))
        else:
            values.append(rng.random() * 10 ** rng.randint(-3, 30))
            changes.append((key, values[-1], 1))
    return changes, left


def latest(tables, query):
    with tables.execute_sql(query).collect() as rows:
        return {row[0]: list(row)[1:] for row in rows}


def test_the_manual_s_example(tmp_path):
    page = (Path(__file__).parents[2] / "docs/learn/flink.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    names = runpy.run_path(str(tmp_path / "example.py"))
    *_, own = names["tables"].execute_sql("SELECT sum(amount) FROM payments").collect()
    assert list(own) == [0]
    with pytest.raises(Exception, match="(?i)approx_count_distinct"):
        names["tables"].execute_sql("SELECT approx_count_distinct(name) FROM payments")


def test_a_change_log_gives_the_figures_of_what_is_left():
    (env, tables), (changes, left) = environments(), history(1)
    kinds = {1: RowKind.INSERT, -1: RowKind.DELETE}
    rows = env.from_collection(
        [Row.of_kind(kinds[d], k, v) for k, v, d in changes], KIND
    )
    tables.create_temporary_view("t", tables.from_changelog_stream(rows))
    found = latest(
        tables, "SELECT k, total(v), p90(v), near_p90(v), kinds(v) FROM t GROUP BY k"
    )
    for key, values in left.items():
        p90 = sorted(values)[math.ceil(len(values) * 9 / 10) - 1]
        near = [pytest.approx(p90, rel=0.01), pytest.approx(len(values), abs=2)]
        assert found[key] == [math.fsum(values), p90, *near]


@pytest.mark.parametrize(
    "windows",
    [
        TumblingEventTimeWindows.of(Time.days(1)),
        EventTimeSessionWindows.with_gap(Time.seconds(40)),
    ],
)
def test_windows_of_a_data_stream_take_retractions(windows):
    class Second(TimestampAssigner):
        def extract_timestamp(self, element, _):
            return 1000 * element[0]

    (env, _), (changes, left) = environments(), history(2)
    seconds = random.Random(2).sample(range(len(changes)), len(changes))
    strategy = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_days(1))
    windowed = (
        env.from_collection(
            [(s, *change) for s, change in zip(seconds, changes, strict=True)]
        )
        .assign_timestamps_and_watermarks(strategy.with_timestamp_assigner(Second()))
        .key_by(lambda element: element[1])
        .window(windows)
    )
    sums = flink.exact_sum().window(windowed, lambda e: e[2], diff=lambda e: e[3])
    assert sorted(sums.execute_and_collect()) == sorted(map(math.fsum, left.values()))


def test_windows_of_a_table_merge():
    _, tables = environments()
    tables.execute_sql(
        "CREATE TABLE t (n INT, `at` AS TO_TIMESTAMP_LTZ(MOD(n * 7, 100), 0),"
        " WATERMARK FOR `at` AS `at` - INTERVAL '1' DAY) WITH ('connector' = 'datagen',"
        " 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '99')"
    )
    query = "SELECT 0, total(n) FROM t GROUP BY SESSION(`at`, INTERVAL '2' SECOND)"
    assert latest(tables, query) == {0: [4950]}


def test_state_survives_a_checkpoint(tmp_path):
    """The job fails once after a checkpoint, and retracts from the state that it restores."""
    settings = {
        "execution.checkpointing.interval": "200ms",
        "execution.checkpointing.dir": (tmp_path / "checkpoints").as_uri(),
        "restart-strategy.type": "fixed-delay",
        "python.fn-execution.bundle.size": "1",
    }
    (_, tables), count = environments(settings), 300
    tables.execute_sql(
        "CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '20',"
        f" 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{count}')"
    )

    def change(row):
        with open(tmp_path / "seen", "a") as seen:
            print(row[0], file=seen)
        if row[0] == count - 50 and not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            time.sleep(1)
            raise RuntimeError("the planned failure")
        if row[0] in (1, count):
            return Row.of_kind(
                RowKind.INSERT if row[0] == 1 else RowKind.DELETE, "k", 1e30
            )
        return Row("k", row[0] / 10)

    rows = tables.to_data_stream(tables.from_path("numbers")).map(change, KIND)
    tables.create_temporary_view("t", tables.from_changelog_stream(rows))
    found = latest(tables, "SELECT k, total(v), kinds(v) FROM t GROUP BY k")
    total = math.fsum(n / 10 for n in range(2, count))
    assert found == {"k": [total, pytest.approx(count - 2, rel=0.02)]}
    seen = (tmp_path / "seen").read_text().split()
    assert (seen.count("1"), seen.count(str(count - 50))) == (1, 2)
