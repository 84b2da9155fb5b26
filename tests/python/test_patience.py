"""Long work: other threads run, progress shows, and Ctrl-C gives it up."""

import os
import signal
import sys
import threading

import pyarrow
import pytest
import recant
from recant import _progress


def test_ctrl_c_from_another_thread_gives_a_commit_up(tmp_path, monkeypatch, capsys):
    """The commit reads a pipe, which only a thread of Python's can feed and end."""
    os.mkfifo(pipe := tmp_path / "rows.csv")
    shown, interrupted = threading.Event(), threading.Event()
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(_progress, "QUIET_SECONDS", 0)
    show = _progress.Line.show
    monkeypatch.setattr(_progress.Line, "show", lambda *own: (show(*own), shown.set()))

    def feed():
        with open(pipe, "w") as file:
            print("n\n10", file=file, flush=True)
            shown.wait()
            os.kill(os.getpid(), signal.SIGINT)
            interrupted.wait()

    with recant.Session() as session:
        session.execute("CREATE TABLE t (n BIGINT)")
        view = session.view("SELECT sum(n) AS total FROM t")
        threading.Thread(target=feed, daemon=True).start()
        session.insert("t", pyarrow.table({"n": [100]}))
        session.insert("t", pipe)
        with pytest.raises(KeyboardInterrupt):
            session.commit()
        interrupted.set()
        session.insert("t", [{"n": 1}])
        assert session.commit() == 1
        assert view.result().to_dicts() == [{"total": 1}]
    assert "\rrecant: " in capsys.readouterr().err
