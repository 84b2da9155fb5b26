"""What only a session on a service has: TLS, tokens, retries and subscriptions."""

import random
import threading
from collections import Counter

import grpc
import pyarrow
import pytest
import recant
from hosting import Service, api

TABLE = "CREATE TABLE t (n BIGINT); CREATE VIEW total AS SELECT count(*) AS n FROM t"


def test_roles_and_certificates_are_checked(tmp_path):
    with Service(tmp_path) as service:
        service.connect().execute(TABLE)
        reader = service.connect(service.signer.token("reader"))
        assert reader.view("total").result().to_dicts() == [{"n": 0}]
        reader.insert("t", [{"n": 1}])
        with pytest.raises(recant.ServiceError) as raised:
            reader.commit()
        assert raised.value.code == "PermissionDenied"

        tokens = [service.signer.token("reader"), service.signer.token("reader", exp=1)]
        renewed = service.connect(lambda: tokens.pop() if tokens[1:] else tokens[0])
        assert len(renewed.view("total").result()) == 1
        with pytest.raises(recant.ServiceError, match="certificate"):
            recant.connect(f"https://{service.address}").view("total")


def test_a_token_never_leaves_in_the_clear():
    with pytest.raises(recant.UsageError, match="https"):
        recant.connect("http://service.invalid:50051", token="secret")


def test_a_commit_of_many_messages_is_all_or_nothing(tmp_path):
    texts = [f"{n:0400}" for n in range(30_000)]
    with Service(tmp_path) as service, service.connect() as session:
        session.execute("CREATE TABLE t (n BIGINT, text TEXT)")
        view = session.view("SELECT n, text FROM t ORDER BY n DESC")
        numbers = [*map(str, range(len(texts) - 1))]
        session.insert("t", pyarrow.table({"n": [*numbers, "x"], "text": texts}))
        with pytest.raises(recant.DataError) as raised:
            session.commit()
        assert (raised.value.table, raised.value.row) == ("t", len(texts))
        assert len(view.result()) == 0

        session.insert("t", pyarrow.table({"n": range(len(texts)), "text": texts}))
        epoch = session.commit()
        assert pyarrow.table(view.result())["text"].to_pylist() == texts[::-1]
        assert pyarrow.table(view.changes())["epoch"].to_pylist() == [epoch] * len(
            texts
        )


@pytest.mark.parametrize("backlog", ["16", "0"])
def test_kills_repeat_no_commit_and_no_change(tmp_path, backlog):
    rng, counts, enough, written = random.Random(2), Counter(), threading.Event(), []
    progress = threading.Semaphore(0)
    with Service(tmp_path, "--backlog", backlog) as service:
        writer, reader = service.connect(), service.connect()
        writer.execute(TABLE)
        subscription = reader.view("total").subscribe()

        def write():
            while not enough.is_set():
                writer.insert("t", [{"n": 1}])
                written.append(writer.commit())
                progress.release()

        def read():
            for row in next(subscription).to_dicts():
                counts[row["n"]] += row["diff"]
            assert [count for count in counts.values() if count] == [1]

        thread = threading.Thread(target=write, daemon=True)
        thread.start()
        for _ in range(4):
            while progress.acquire(blocking=False):
                pass
            for _ in range(rng.randrange(2, 9)):
                assert progress.acquire(timeout=90)
            read()
            service.restart()
        enough.set()
        thread.join()
        assert writer.view("total").result().to_dicts() == [{"n": len(written)}]
        while not counts[len(written)]:
            read()


@pytest.mark.parametrize("backlog", ["16", "0"])
def test_a_subscription_follows_a_sum_past_64_bits_and_back(tmp_path, backlog):
    with (
        Service(tmp_path, "--backlog", backlog) as service,
        service.connect() as session,
    ):
        session.execute("CREATE TABLE t (n BIGINT)")
        subscription = session.view("SELECT sum(n) AS total FROM t").subscribe()
        next(subscription)
        old = None
        for n, new in [
            (2**62, 2**62),
            (2**62, 2**63),
            (-1, 2**63 - 1),
            (-1, 2**63 - 2),
        ]:
            session.insert("t", [{"n": n}])
            session.commit()
            rows = next(subscription).to_dicts()
            assert [(row["total"], row["diff"]) for row in rows] == [
                (old, -1),
                (new, 1),
            ]
            old = new


def test_a_commit_in_doubt_is_completed_by_the_next(tmp_path):
    with Service(tmp_path) as service, service.connect(patience=0) as session:
        session.execute(TABLE)
        service.process.kill()
        session.insert("t", [{"n": 1}])
        with pytest.raises(recant.ServiceError):
            session.commit()
        service.restart()
        session.insert("t", [{"n": 2}])
        session.commit()
        assert session.view("total").result().to_dicts() == [{"n": 2}]


def test_damaged_arrow_and_half_a_transaction_change_nothing(tmp_path):
    rows, sink = (
        pyarrow.table({"n": [1, None], "other": ["a", "b"]}),
        pyarrow.BufferOutputStream(),
    )
    with pyarrow.ipc.new_stream(sink, rows.schema) as stream:
        stream.write(rows)
    whole, rng, taken = sink.getvalue().to_pybytes(), random.Random(4), 0

    def add(arrow):
        return api.AddChangesRequest(
            job="default", tables=[api.TableRows(table="t", arrow=arrow)]
        )

    with Service(tmp_path) as service, service.connect() as session:
        session.execute(TABLE)
        with pytest.raises(grpc.RpcError):
            service.admin.AddTransaction(
                iter([api.AddTransactionRequest(part=add(whole))])
            )
        for at in range(len(whole)):
            damaged = bytearray(whole)
            damaged[at] ^= rng.choice([1, 0x7F, 0xFF])
            try:
                taken += service.admin.AddChanges(add(bytes(damaged))).rows
            except grpc.RpcError as error:
                assert error.code() == grpc.StatusCode.INVALID_ARGUMENT, at
        assert session.view("total").result().to_dicts() == [{"n": taken}]
    assert "panicked" not in service.log


def test_a_commit_past_the_memory_limit_does_not_hold_up_a_retraction(tmp_path):
    with Service(tmp_path, "--max-job-memory", "1") as service:
        session, taken = service.connect(), 0
        session.execute(TABLE)
        with pytest.raises(recant.ServiceError, match="holds more than"):
            while taken < 500_000:
                session.insert("t", pyarrow.table({"n": range(taken, taken + 10_000)}))
                session.commit()
                taken += 10_000
        session.retract("t", pyarrow.table({"n": range(10_000)}))
        session.commit()
        assert session.view("total").result().to_dicts() == [{"n": taken - 10_000}]
