"""What a session and a summary store. `fixtures` has each version of both."""

import gzip
import pickle
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import recant

FIXTURES = Path(__file__).parent / "fixtures"
TABLES = "CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT); CREATE TABLE log (n BIGINT)"
TOTALS = "SELECT (SELECT sum(n) FROM t) AS t, (SELECT sum(n) FROM log) AS log"

WRITER = f"""
import recant
with recant.Session(2, "state") as session:
    session.execute({TABLES!r})
    while True:
        epoch = session.commit()
        session.insert("t", [{{"id": epoch, "n": 1}}])
        session.insert("log", [{{"n": 1}}])
        print(epoch, flush=True)
"""


def test_a_kill_loses_no_commit_and_leaves_no_half_of_one(tmp_path):
    rng, before = random.Random(3), 0
    program = f"import sys; sys.path[:] = {sys.path!r}\n{WRITER}"
    for _ in range(5):
        command = [sys.executable, "-c", program]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as writer:
            commits = rng.randrange(1, 30)
            assert all(writer.stdout.readline() for _ in range(commits + 1))
            writer.send_signal(signal.SIGKILL)
        with recant.Session(3, tmp_path / "state") as session:
            [totals] = session.view(TOTALS).result().to_dicts()
        assert totals["t"] == totals["log"] >= before + commits
        before = totals["t"]


def test_a_folder_has_one_session_and_one_zone(tmp_path):
    with recant.Session(state=tmp_path), pytest.raises(recant.StateError):
        recant.Session(state=tmp_path)
    with pytest.raises(recant.StateError, match="UTC"):
        recant.Session(state=tmp_path, timezone="Europe/Oslo")


def test_a_session_of_version_1_goes_on(tmp_path):
    """It has had TABLES, and the numbers from 0 to 99 in both, less 7 in each."""
    for packed in (FIXTURES / "session-1").iterdir():
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    with recant.Session(state=tmp_path) as session:
        session.execute(TABLES)
        session.insert("t", [{"id": 1, "n": 2}])
        session.retract("log", [{"n": 99}])
        assert session.commit() == 3
        assert session.view(TOTALS).result().to_dicts() == [{"t": 4944, "log": 4844}]


def test_summaries_of_version_1_go_on():
    """One of each kind has had the numbers from 0 to 99."""
    saved = pickle.loads((FIXTURES / "summaries-1.pickle").read_bytes())
    for summary in saved:
        for number in range(3, 100):
            summary.retract(number)
    total, exact, sketch, histogram, distinct = saved
    assert (total.sum(), exact.quantile(1), histogram.quantile(1)) == (3, 2, 2)
    assert (sketch.quantile(1), distinct.estimate()) == (pytest.approx(2, rel=0.01), 3)
