"""A session in this process, and the same on a service."""

import math
import os
import random
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import ExitStack
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pandas
import polars
import pyarrow
import pytest
import recant
from hosting import ROOT, Service

ORDERS = "CREATE TABLE orders (id BIGINT PRIMARY KEY, shop TEXT, total BIGINT)"
REVENUE = "SELECT shop, sum(total) AS revenue FROM orders GROUP BY shop"


@pytest.fixture(params=["1 worker", "3 workers", "service"])
def session(request, tmp_path):
    with ExitStack() as stack:
        if request.param != "service":
            yield stack.enter_context(recant.Session(int(request.param[0])))
            return
        service = stack.enter_context(Service(tmp_path, "--workers", "2"))
        yield stack.enter_context(service.connect())


def tuples(table):
    return [tuple(row.values()) for row in table.to_dicts()]


def order(number, shop="a", total=1):
    return {"id": number, "shop": shop, "total": total}


def test_views_equal_a_model_after_every_commit(session):
    rng, sales, regions = random.Random(5), Counter(), {}
    session.execute(
        "CREATE TABLE sales (shop BIGINT, amount DOUBLE);"
        "CREATE TABLE shops (shop BIGINT PRIMARY KEY, region TEXT)"
    )
    query = (
        "SELECT region, count(*) AS n, max(amount) AS most, sum(amount) AS total"
        " FROM sales JOIN shops USING (shop) GROUP BY region"
    )
    followed = [(session.view(query), Counter())]

    def dicts(rows):
        return [{"shop": shop, "amount": amount} for shop, amount in rows]

    def some():
        count = rng.randrange(6)
        return [(rng.randrange(6), rng.randrange(-9, 40) / 4) for _ in range(count)]

    for step in range(40):
        for _ in range(rng.randrange(4)):
            match rng.randrange(7):
                case 0:
                    sales = Counter(list(sales.elements())[::2] + some())
                    session.replace("sales", dicts(sales.elements()))
                case 1:
                    wrong = [row for row in sales.elements() if rng.random() < 0.3]
                    sales -= Counter(wrong)
                    session.retract("sales", dicts(wrong))
                case 2 | 3:
                    shop = rng.randrange(6)
                    regions[shop] = rng.choice("xyz")
                    session.insert("shops", [{"shop": shop, "region": regions[shop]}])
                case 4 if regions:
                    shop = rng.choice(sorted(regions))
                    del regions[shop]
                    session.retract("shops", [{"shop": shop}])
                case _:
                    sales.update(rows := some())
                    session.insert("sales", dicts(rows))
        session.commit()
        if step % 9 == 4:
            session.insert("sales", dicts(some()))
            session.retract("sales", dicts([(99, 1)]))
            with pytest.raises(recant.DataError):
                session.commit()
        if step == 20:
            followed.append((session.view(f"{query} ORDER BY region"), Counter()))

        amounts = defaultdict(list)
        for shop, amount in sales.elements():
            if shop in regions:
                amounts[regions[shop]].append(amount)
        expected = sorted((r, len(v), max(v), math.fsum(v)) for r, v in amounts.items())
        for view, counts in followed:
            assert tuples(view.result()) == expected
            for _, diff, *row in tuples(view.changes()):
                counts[tuple(row)] += diff
            assert counts == Counter(expected)


COLUMNS = {
    "n": [1, None, -(2**62)],
    "name": ["é", 'a,"b"\n', None],
    "share": [0.1, None, 1e300],
    "price": [Decimal("1.25"), None, Decimal("-7.00")],
    "day": [date(1969, 12, 31), date(2026, 3, 2), None],
    "at": [
        datetime(2026, 3, 2, 9, 0, 1, 250, UTC),
        None,
        datetime(1999, 1, 1, tzinfo=UTC),
    ],
    "paid": [True, None, False],
}
ARROW = pyarrow.table(COLUMNS)
FORMS = {
    "pyarrow": lambda: ARROW,
    "one batch": lambda: ARROW.to_batches()[0],
    "slices": lambda: pyarrow.concat_tables([ARROW.slice(0, 1), ARROW.slice(1)]),
    "polars": lambda: polars.DataFrame(ARROW),
    "categories": lambda: polars.DataFrame(ARROW).cast({"name": polars.Categorical}),
    "pandas": lambda: ARROW.to_pandas(
        types_mapper={pyarrow.int64(): pandas.Int64Dtype()}.get
    ),
    "duckdb": lambda: duckdb.from_arrow(ARROW),
    "dicts": ARROW.to_pylist,
}


def test_every_form_of_rows_gives_the_same_table(session):
    session.execute(
        "CREATE TABLE t (n BIGINT, name TEXT, share DOUBLE, price DECIMAL(9, 2),"
        " day DATE, at TIMESTAMP, paid BOOLEAN)"
    )
    view = session.view("SELECT * FROM t ORDER BY n NULLS LAST")
    expected = ARROW.sort_by("n").to_pylist()
    for name, form in FORMS.items():
        session.insert("t", form())
        session.commit()
        result = view.result()
        assert result.to_dicts() == expected, name
        assert pyarrow.table(result).to_pylist() == expected
        assert polars.DataFrame(result).to_dicts() == expected
        assert duckdb.sql("SELECT sum(price) FROM result").fetchall() == [(-5.75,)]
        assert list(pandas.DataFrame.from_arrow(result).columns) == list(COLUMNS)
        session.retract("t", ARROW)
        session.commit()
        assert len(view.result()) == 0


@pytest.mark.parametrize(
    ("rows", "number", "cause"),
    [
        ([order(2), order(3, total="many")], 2, "many"),
        (
            pyarrow.table({"id": [2, 3, None], "shop": [*"abc"], "total": [1] * 3}),
            3,
            "id",
        ),
        ([order(2, total=0)], None, "zero"),
    ],
)
def test_a_bad_row_is_named_and_nothing_of_its_commit_stays(
    session, rows, number, cause
):
    session.execute(ORDERS)
    view = session.view("SELECT id, 6 % total AS rest FROM orders")
    session.insert("orders", [order(1, total=4)])
    session.insert("orders", rows)
    with pytest.raises(recant.DataError, match=cause) as raised:
        session.commit()
    assert raised.value.row == number
    session.insert("orders", [order(9, total=5)])
    assert session.commit() == session.commit() - 1
    assert [row[1:] for row in tuples(view.changes())] == [(1, 9, 1)]


def test_mistakes_are_usage_errors_and_the_session_goes_on(session):
    session.execute(ORDERS)
    with pytest.raises(recant.UsageError, match="total"):
        session.view("SELECT totl FROM orders")
    with pytest.raises(recant.UsageError):
        session.execute("CREATE TABLE orders (other TEXT)")
    with pytest.raises(recant.UsageError, match="a dict for each row"):
        session.insert("orders", [1, 2])
    session.insert("order", [order(1)])
    with pytest.raises(recant.UsageError, match="orders"):
        session.commit()
    session.insert("orders", [order(1)])
    session.rollback()
    session.insert("ORDERS", [order(2, "b", 3)])
    session.commit()
    assert tuples(session.view(REVENUE).result()) == [("b", 3)]


def test_a_file_as_people_save_it_is_rows(session, tmp_path):
    (tmp_path / "o.csv").write_bytes(
        b"\xef\xbb\xbfID;Shop;Total\r\n1;a;2\r\n\r\n2;a;3\r\n"
    )
    session.execute(ORDERS)
    session.insert("orders", tmp_path / "o.csv")
    session.commit()
    assert tuples(session.view(REVENUE).result()) == [("a", 5)]


def test_late_rows_are_a_warning(session):
    session.execute("CREATE TABLE t (at BIGINT) WITH (time = 'at', lateness = 20)")
    view = session.view("SELECT count(*) AS n FROM t")
    session.insert("t", [{"at": 99}, {"at": 100}])
    session.commit()
    session.insert("t", [{"at": 101}, {"at": 5}])
    with pytest.warns(recant.RowWarning, match="t:2"):
        session.commit()
    assert tuples(view.result()) == [(3,)]


def test_a_frame_that_is_written_to_before_the_commit_counts_as_it_was(session):
    session.execute(ORDERS)
    frame = pandas.DataFrame([order(1, total=5)])
    session.insert("orders", frame)
    frame.loc[0, "total"] = 6
    session.commit()
    assert tuples(session.view(REVENUE).result()) == [("a", 5)]


def test_one_query_reads_frames_and_shows_its_text_as_text():
    frame = polars.DataFrame({"name": ["<b>", "a\tb"] * 15, "n": range(30)})
    table = recant.sql("SELECT name, n FROM t ORDER BY n DESC", t=frame)
    assert tuples(table) == frame.reverse().rows()
    assert repr(table).splitlines()[2::20] == ["a\\tb  29", "… of 30 rows"]
    assert "<b>" not in table._repr_html_() and "&lt;b&gt;" in table._repr_html_()


def test_no_other_package_is_needed():
    program = (
        "import recant; from recant._command import main;"
        "print(recant.sql('SELECT 1 + 1 AS two').to_dicts(), flush=True); exit(main())"
    )
    done = subprocess.run(
        [
            sys.executable,
            "-S",
            "-c",
            f"from sys import exit; {program}",
            "sql",
            "SELECT 3 AS n",
        ],
        env=os.environ | {"PYTHONPATH": f"{ROOT}/crates/python/python"},
        capture_output=True,
        check=True,
    )
    assert done.stdout == b"[{'two': 2}]\nn\n3\n"


@pytest.mark.parametrize("ids", [[1, 2, 3], [1, 2, 9]])
def test_an_index_is_a_column_if_it_has_a_name(ids):
    frame = pandas.DataFrame({"id": ids, "x": [5, 0, 5]})
    rows = frame.to_dict("records")
    for same in frame.set_index("id"), frame.set_index("id", drop=False):
        assert recant.sql("FROM t", t=same).to_dicts() == rows
    assert recant.sql("FROM t", t=frame.set_index("id").x).to_dicts() == rows
    assert tuples(
        recant.sql("SELECT DISTINCT * FROM t", t=frame.x.iloc[[2, 0, 0]])
    ) == [(5,)]


def test_a_period_is_its_start():
    frame = pandas.DataFrame(
        {"month": pandas.period_range("2020-02", periods=1, freq="M")}
    )
    assert tuples(recant.sql("FROM t", t=frame)) == [
        (datetime(2020, 2, 1, tzinfo=UTC),)
    ]


def test_dicts_mean_what_a_frame_means(session):
    session.execute("CREATE TABLE t (id TEXT PRIMARY KEY, s TEXT, x DOUBLE, day DATE)")
    view = session.view("FROM t ORDER BY id")
    session.insert("t", [{"id": 1, "s": "old", "x": 1, "day": None}])
    session.insert(
        "t",
        [
            {"id": 1.0, "s": pandas.NA, "x": math.nan, "day": pandas.NaT},
            {"ID": 2, "s": math.nan, "X": 2.0},
        ],
    )
    session.commit()
    assert tuples(view.result()) == [("1", None, None, None), ("2", None, 2.0, None)]
    for row, cause in ({"id": object()}, "type object"), ({"id": 1, "ID": 2}, "both"):
        with pytest.raises(recant.UsageError, match=cause):
            session.insert("t", [row])


def test_a_file_is_retracted_by_the_options_of_its_table(tmp_path):
    (tmp_path / "sales.csv").write_text("v\n1\n2\nTotal: 3\n")
    with recant.Session() as session:
        session.execute("CREATE TABLE sales (v BIGINT) WITH (footer = 1)")
        count = session.view("SELECT count(*) AS n FROM sales")
        for change, rows in (session.insert, 2), (session.retract, 0):
            change("sales", tmp_path / "sales.csv")
            session.commit()
            assert count.result().to_dicts() == [{"n": rows}]


def test_changes_keep_a_column_that_is_named_as_their_own(session):
    session.execute("CREATE TABLE t (a BIGINT)")
    view = session.view("SELECT a AS diff, a + 1 AS epoch FROM t")
    session.insert("t", [{"a": 7}])
    epoch = session.commit()
    row = {"epoch": epoch, "diff": 1, "diff_2": 7, "epoch_2": 8}
    assert view.changes().to_dicts() == [row]


def test_a_sum_can_pass_64_bits_between_two_epochs():
    session = recant.Session()
    session.execute("CREATE TABLE t (k BIGINT, n BIGINT)")
    view = session.view("SELECT k, sum(n) AS total FROM t GROUP BY k")
    for _ in range(2):
        session.insert("t", [{"k": 1, "n": 2**62}])
        session.commit()
    assert [row["total"] for row in view.changes().to_dicts()] == [2**62, 2**62, 2**63]
