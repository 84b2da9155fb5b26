"""Parquet as DuckDB, Polars and Arrow write it, and as they read what Recant writes."""

import datetime as dt
import json
import os
import random
import re
import subprocess
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest


def attempt(line, *files, stdin=b""):
    command = [os.environ["RECANT_BINARY"], *line.split(), *files]
    return subprocess.run(command, input=stdin, capture_output=True, check=False)


def run(line, *files, stdin=b""):
    done = attempt(line, *files, stdin=stdin)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def documents(path):
    """The rows as the binary reads them: it saves each one whole, since `x` is no number."""
    rejects = path.with_suffix(".rejects")
    run("group --agg sum:x --on-error skip --rejects", rejects, path)
    lines = rejects.read_text().splitlines()
    rows = [json.loads(line, parse_float=Decimal)["row"] for line in lines]
    return [{key: value for key, value in row.items() if key != "x"} for row in rows]


def save(folder, columns, **options):
    table = pa.table(columns)
    table = table.append_column("x", pa.array(["?"] * len(table)))
    pq.write_table(table, folder / "a.parquet", **options)
    return folder / "a.parquet"


def by_duckdb(source, target, codec):
    options = f"compression {codec}, row_group_size 2048"
    query = f"select * replace (price::decimal(12, 2) as price) from '{source}'"
    duckdb.sql(f"copy ({query}) to '{target}' ({options})")


def by_polars(source, target, codec):
    types = {"price": pl.Decimal(30, 2)}
    table = pl.read_csv(source, try_parse_dates=True, schema_overrides=types)
    table.write_parquet(target, compression=codec, row_group_size=2048)


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    rng = random.Random(3)
    lines = ["at,local,day,shop,item.id,price,weight,paid"]
    for _ in range(5000):
        at = dt.datetime(1969, 12, 1, tzinfo=dt.UTC)
        at += dt.timedelta(milliseconds=rng.randrange(6 * 10**9))
        times = f"{at:%FT%T.%fZ},{at:%F %T},{at:%F}"
        shop = rng.choice(["Köln", "NA", '"a,""b"""', ""])
        weight = rng.choice(["", 3, rng.gauss(0, 1e6), rng.random() * 1e-9])
        # In its shortest form, as a typed key has: the cell 1.10 is not the key 1.1.
        price = Decimal(rng.randint(-999, 99999)) / 100
        paid = rng.choice(["true", "false"])
        lines.append(f"{times},{shop},{rng.randrange(900)},{price},{weight},{paid}")
    path = tmp_path_factory.mktemp("sales") / "sales.csv"
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize("write", [by_duckdb, by_polars])
@pytest.mark.parametrize(
    "codec, job",
    [
        ("uncompressed", "group --agg count"),
        ("snappy", "window --time at --size 1h --key shop --agg var:price,max:weight"),
        ("zstd", "window --time local --calendar day --timezone -03:00 --agg count"),
        (
            "gzip",
            "window --time day --size 7d --agg top3:item.id,hll:item.id,top2:paid",
        ),
        (
            "lz4",
            "group --key DAY,price,paid --agg count:weight --emit changes --batch 999",
        ),
        ("brotli", "compare --value weight --order at --key shop --upsert item.id"),
    ],
)
def test_parquet_gives_the_result_of_the_csv(sales, tmp_path, write, codec, job):
    write(sales, tmp_path / "sales.parquet", codec)
    expected = run(job, sales)
    assert len(expected.splitlines()) > 1
    # Only in Parquet is the weight a float, which keeps its point.
    typed = run(job, tmp_path / "sales.parquet")
    whole = re.compile(r"\.0(?=[,\n])")
    if job.startswith("compare"):
        # The difference of two floats is rounded, where that of two decimals is not.
        last = re.compile(r",([-+.\de]*),([-+.\de]*)$", re.MULTILINE)
        ours, theirs = (
            [float(n or "nan") for pair in last.findall(text) for n in pair]
            for text in (typed, expected)
        )
        assert len(ours) > 1000 and ours == pytest.approx(
            theirs, rel=1e-11, abs=0, nan_ok=True
        )
        typed, expected = last.sub("", typed), last.sub("", expected)
    assert whole.sub("", typed) == whole.sub("", expected)


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow"])
def test_others_read_the_result_with_its_types(sales, tmp_path, name):
    job = "window --time at --size 1d --key shop --agg count,sum:price,mean:price -o"
    run(job, tmp_path / name, sales)
    read = pq.read_table if name == "out.parquet" else pa.feather.read_table
    ours = read(tmp_path / name)
    instant = pa.timestamp("us", "UTC")
    figures = [pa.int64(), pa.decimal128(38, 2), pa.float64()]
    assert ours.schema.types == [pa.string(), instant, instant, *figures]
    shown = "shop, epoch_ms(window_start) // 86400000, count, sum_price"
    day = 'floor(epoch_ms("at") / 86400000)::bigint'
    query = f"select shop, {day}, count(*), sum(price::decimal(12, 2)) from '{sales}'"
    theirs = duckdb.sql(f"{query} group by all order by all").fetchall()
    assert duckdb.sql(f"select {shown} from ours order by all").fetchall() == theirs


def test_typed_columns_pass_through_a_join(sales, tmp_path):
    by_duckdb(sales, tmp_path / "sales.parquet", "zstd")
    both = [tmp_path / "sales.parquet"] * 2
    run("join --on at --kind semi -o", tmp_path / "out.parquet", *both)
    old, new = (duckdb.sql(f"from '{tmp_path}/{n}.parquet'") for n in ("sales", "out"))
    assert new.count("*").fetchall() == [(5000,)]
    assert old.except_(new).count("*").fetchall() == [(0,)]
    wide = [str(kind).replace("(12,", "(38,") for kind in old.types]
    assert [str(kind) for kind in new.types] == wide


@pytest.mark.parametrize("precision, scale", [(9, 2), (18, 2), (30, 4), (33, 18)])
def test_money_adds_up_as_in_duckdb_to_the_digit(tmp_path, precision, scale):
    rng, most = random.Random(precision), 10**precision - 1
    amounts = [Decimal(f"{rng.randint(-most, most)}e-{scale}") for _ in range(5000)]
    columns = {
        "shop": [rng.choice("abcde") for _ in amounts],
        "price": pa.array(amounts, pa.decimal128(precision, scale)),
    }
    path = save(tmp_path, columns)
    output = run("group --key shop --agg sum:price,min:price,exact-p95:price", path)
    rows = [line.split(",") for line in output.splitlines()[1:]]
    figures = "sum(price), min(price), quantile_disc(price, 0.95)"
    theirs = duckdb.sql(f"select shop, {figures} from '{path}' group by 1 order by 1")
    assert [(shop, *map(Decimal, rest)) for shop, *rest in rows] == theirs.fetchall()


def test_flights_give_the_result_of_the_csv(tmp_path):
    flights = os.path.join(os.environ["RECANT_DATA"], "flights", "flights.csv.gz")
    duckdb.read_csv(flights, na_values=["NA", ""]).to_parquet(f"{tmp_path}/1.parquet")
    table = pl.read_csv(flights, try_parse_dates=True, null_values="NA")
    table.write_parquet(tmp_path / "2.parquet")
    job = "window --time sched_dep --key origin --size 1d --agg count,p99:dep_delay"
    expected = run(job, flights)
    assert [run(job, tmp_path / f"{n}.parquet") for n in (1, 2)] == [expected] * 2


def test_a_pipe_and_a_join(sales, tmp_path):
    by_duckdb(sales, tmp_path / "sales.parquet", "zstd")
    pl.DataFrame({"item.id": [7], "a.b": [1.5]}).write_parquet(tmp_path / "few.parquet")
    job, stored = "group --agg sum:price", (tmp_path / "sales.parquet").read_bytes()
    assert run(f"{job} --input parquet", stdin=stored) == run(job, sales)
    joined = run("join --on item.id --kind semi", tmp_path / "few.parquet", sales)
    assert joined == "item.id,a.b\n7,1.5\n"


@pytest.mark.parametrize(
    "value, kind, expected",
    [
        (2**64 - 1, pa.uint64(), 2**64 - 1),
        (2**32 - 1, pa.uint32(), 2**32 - 1),
        (-128, pa.int8(), -128),
        (0.1, pa.float32(), Decimal("0.1")),
        (-1.5, pa.float16(), Decimal("-1.5")),
        (1e300, pa.float64(), Decimal("1e300")),
        (float("-inf"), pa.float32(), "-inf"),
        (Decimal("-0.05"), pa.decimal128(4, 2), Decimal("-0.05")),
        (Decimal(f"-{'9' * 60}.5"), pa.decimal256(70, 1), Decimal(f"-{'9' * 60}.5")),
        (-1, pa.date32(), "1969-12-31"),
        (-1, pa.timestamp("ns"), "1969-12-31T23:59:59.999999999"),
        (1500, pa.timestamp("ms", "Asia/Tokyo"), "1970-01-01T00:00:01.5Z"),
        (2**63 - 1, pa.timestamp("us"), "infinity"),
        (3_600_001, pa.time32("ms"), "01:00:00.001"),
        (b"a\xff", pa.binary(), "a\\xff"),
        (bytes(range(16)), pa.uuid(), "00010203-0405-0607-0809-0a0b0c0d0e0f"),
        ('{"a":\n [1]}', pa.json_(), {"a": [1]}),
        ([(1, "a")], pa.map_(pa.int8(), pa.string()), {"1": "a"}),
    ],
)
def test_each_type_is_read_as_its_text(tmp_path, value, kind, expected):
    path = save(tmp_path, {"v": pa.array([value, None], kind)})
    assert documents(path) == [{"v": expected}, {"v": None}]


def test_keys_are_those_of_a_csv_whatever_their_neighbours_are(tmp_path):
    keys = ["41", "a long key that is no word", None, ""] * 5000
    for last, count in [("41.0", 5001), ("b", 5000)]:
        path = save(tmp_path, {"k": [*keys, last]})
        assert f"\n41,{count}\n" in run("group --key k --agg count", path)


def test_the_timestamps_of_spark_are_utc(tmp_path):
    times = pa.array([-1, 2**54], pa.timestamp("us"))
    path = save(tmp_path, {"v": times}, use_deprecated_int96_timestamps=True)
    expected = ["1969-12-31T23:59:59.999999Z", "2540-11-07T23:35:09.481984Z"]
    assert documents(path) == [{"v": time} for time in expected]


def test_nested_columns_are_put_together(tmp_path):
    rng = random.Random(5)

    def maybe(value):
        return None if rng.random() < 0.2 else value

    def several(make):
        return maybe([make() for _ in range(rng.randrange(4))])

    def part():
        tags = maybe({key: maybe(key) for key in "ab"[: rng.randrange(3)]})
        grid = several(lambda: several(lambda: maybe(rng.randrange(9))))
        return maybe({"grid": grid, "tags": tags, "n": maybe(1)})

    tags, grid = pa.map_(pa.string(), pa.string()), pa.list_(pa.list_(pa.int8()))
    kind = pa.struct({"grid": grid, "tags": tags, "n": pa.int8()})
    rows = [{"one": part(), "many": several(part)} for _ in range(9000)]
    table = pa.Table.from_pylist(rows, pa.schema({"one": kind, "many": pa.list_(kind)}))
    ones = sum(1 for row in rows if row["one"] and row["one"]["n"])
    for version in ["1.0", "2.0"]:
        path = save(tmp_path, table, data_page_size=500, data_page_version=version)
        assert documents(path) == rows
        assert run("group --agg sum:$.one.n", path).split()[1] == str(ones)


def test_faults_are_named(tmp_path):
    def refusal(job, path):
        done = attempt(job, path)
        assert done.returncode == 1
        return done.stderr.decode()

    path = save(tmp_path, {"v": ["1", "2", "x"]})
    assert 'a.parquet:3: column "v"' in refusal("group --agg sum:v", path)
    assert 'no column "w" among "v", "x"' in refusal("group --agg sum:w", path)
    path = save(tmp_path, {"v": ["a", "b", "x" * (65 << 20)]}, compression="zstd")
    assert "a.parquet:3: a row is longer" in refusal("group --agg count:v", path)
    assert run("group --agg count", path) == "count\n3\n"


def test_a_schema_nested_too_deep_is_refused(tmp_path):
    nested = pa.array([1])
    for _ in range(2000):
        nested = pa.StructArray.from_arrays([nested], ["a"])
    path = save(tmp_path, {"v": nested}, store_schema=False)
    done = attempt("group --agg count:v", path)
    assert done.returncode == 1 and b"512 levels" in done.stderr
    assert run("group --agg count:x", path) == "count_x\n1\n"


def test_damage_is_an_error_and_never_a_crash(tmp_path):
    columns = {"n": range(40), "s": ["a", None] * 20, "l": [[1.5], []] * 20}
    path = save(tmp_path, columns, compression="none", store_schema=False)
    whole, rng, refused = path.read_bytes(), random.Random(1), 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        done = attempt("group --key n,s,l --agg count", path)
        assert done.returncode in (0, 1) and b"panicked" not in done.stderr, done.stderr
        refused += done.returncode
    assert refused > 30
