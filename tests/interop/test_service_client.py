"""The manual's client, on the manual's commands and on a year of flights."""

import os
import re
import subprocess
import sys
from pathlib import Path

from hosting import ROOT, STUBS, Service


def printed(*command, **options):
    done = subprocess.run(command, capture_output=True, check=False, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_the_flights_job_over_tls_gives_what_the_command_does(tmp_path):
    flights = Path(os.environ["RECANT_DATA"]) / "flights/flights.csv.gz"
    job = (
        f"{flights} --time sched_dep --key origin --size 1h --slide 15m"
        " --agg count,mean:dep_delay,p99:dep_delay,distinct:tailnum"
    ).split()
    with Service(tmp_path) as service:
        (tmp_path / "token").write_text(service.signer.token("admin"))
        access = f"--job flights --address {service.address} --ca tls.crt --token token"
        client = [sys.executable, ROOT / "examples/python/client.py", *access.split()]
        environment = os.environ | {"PYTHONPATH": STUBS.name}
        found = printed(*client, *job, cwd=tmp_path, env=environment).splitlines()
    assert len(found) > 70_000
    assert found == printed(os.environ["RECANT_BINARY"], "window", *job).splitlines()


def test_the_manual_s_commands_print_what_it_shows(tmp_path):
    page = (ROOT / "docs/reference/service.md").read_text()
    block = r"```sh\n(python -m grpc_tools.*?)```\s*```text\n(.*?)```"
    commands, shown = re.search(block, page, re.DOTALL).groups()
    for folder in "proto", "examples":
        (tmp_path / folder).symlink_to(ROOT / folder)
    line = [
        "serve",
        "--state",
        "jobs",
        "--listen",
        "127.0.0.1:0",
        "--metrics",
        "127.0.0.1:0",
    ]
    with subprocess.Popen(
        [os.environ["RECANT_BINARY"], *line], cwd=tmp_path, stderr=subprocess.PIPE
    ) as service:
        try:
            address = re.search(r"http://([\d.:]+)", service.stderr.readline().decode())
            commands = commands.replace("localhost:50051", address[1])
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            environment = os.environ | {"PATH": path}
            assert (
                printed("sh", "-ec", commands, cwd=tmp_path, env=environment) == shown
            )
        finally:
            service.kill()
