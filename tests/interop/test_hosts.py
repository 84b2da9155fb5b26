"""One job on three hosts, over a network that is slow, loses packets and is cut."""

import os
import random
import secrets
import subprocess
import time

import pytest
from network import Network, address

RECANT = os.environ["RECANT_BINARY"]
PEERS = ",".join(f"{address(host)}:7400" for host in range(3))
JOB = "group orders --upsert id --key shop --agg count,sum:total,median:total --epoch day --emit changes -w 1"
LIMIT = 120


@pytest.fixture
def folder(tmp_path):
    draw = random.Random(5).randrange
    (tmp_path / "orders").mkdir()
    for day in range(12):
        rows = (f"{day},{draw(900)},harbour-{draw(9)},{draw(500)}" for _ in range(300))
        text = "\n".join(["day,id,shop,total", *rows, ""])
        (tmp_path / f"orders/{day:02}.csv").write_text(text)
    (tmp_path / "secret").write_text(secrets.token_hex(32))
    subprocess.run([RECANT, *JOB.split(), "-o", "one"], cwd=tmp_path, check=True)
    return tmp_path


def start(network, folder, flags=""):
    def on(host):
        line = f"{JOB} -o log --peers {PEERS} --process {host} --peer-secret secret"
        command = [RECANT, *f"{line} {flags}".replace("#", str(host)).split()]
        return network.start(host, command, cwd=folder, stderr=subprocess.PIPE)

    return [on(host) for host in range(3)]


def outcomes(processes):
    said = [process.communicate(timeout=LIMIT)[1].decode() for process in processes]
    return [process.returncode for process in processes], said


def await_third_day(folder):
    deadline = time.monotonic() + LIMIT
    while not ((folder / "log").exists() and "\n2," in (folder / "log").read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_delay_and_loss_change_no_byte_and_the_wire_shows_no_row(folder):
    with Network(delay=0.015, loss=0.03) as network:
        codes, said = outcomes(start(network, folder))
    assert codes == [0, 0, 0], said
    assert (folder / "log").read_bytes() == (folder / "one").read_bytes()
    assert network.lost > 0 and len(network.seen) > 50_000
    assert b"harbour" not in network.seen and b"median" not in network.seen


CUTS = {
    "a host is cut off": lambda source, target: 2 in (source, target),
    "one link fails one way": lambda source, target: (source, target) == (1, 2),
}


@pytest.mark.parametrize("is_cut", CUTS.values(), ids=CUTS.keys())
def test_a_partition_ends_every_process_and_the_next_run_goes_on(folder, is_cut):
    whole = (folder / "one").read_bytes()
    with Network(delay=0.015, loss=0.005) as network:
        processes = start(network, folder, "--state state-# --peer-timeout 8")
        await_third_day(folder)
        network.filter = lambda *hosts_and_bytes: (
            None if is_cut(*hosts_and_bytes[:2]) else hosts_and_bytes[2]
        )
        codes, said = outcomes(processes)
    assert codes == [1, 1, 1] and all("is lost" in own for own in said), said
    part = (folder / "log").read_bytes()
    assert whole.startswith(part) and part != whole

    with Network(delay=0.002, loss=0.005) as network:
        codes, said = outcomes(start(network, folder, "--state state-#"))
    assert codes == [0, 0, 0], said
    assert (folder / "log").read_bytes() == whole


def test_bytes_that_are_altered_on_the_way_end_the_run(folder):
    def swap(source, target, packet):
        """Two words change places, which TCP's checksum does not notice."""
        if len(packet) < 400:
            return packet
        return packet[:300] + packet[302:304] + packet[300:302] + packet[304:]

    with Network(delay=0.015, loss=0) as network:
        processes = start(network, folder, "--peer-timeout 8")
        await_third_day(folder)
        network.filter = swap
        codes, said = outcomes(processes)
    assert codes == [1, 1, 1] and any("altered on the way" in own for own in said), said
    assert (folder / "one").read_bytes().startswith((folder / "log").read_bytes())
