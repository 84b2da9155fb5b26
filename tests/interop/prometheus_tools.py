"""promtool, and a Prometheus server on loopback."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

import pytest


def lint(page):
    command = ["promtool", "check", "metrics"]
    done = subprocess.run(command, input=page, capture_output=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")


@contextmanager
def scraping(jobs, folder):
    """Gives a function that waits for the answers to a query, by one of their labels."""
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": jobs}
    (folder / "config.yml").write_text(json.dumps(config))
    command = [
        "prometheus",
        f"--config.file={folder}/config.yml",
        f"--storage.tsdb.path={folder}/data",
        "--web.listen-address=127.0.0.1:0",
        "--enable-feature=native-histograms",
    ]

    def ask(expression, label):
        query = ["promtool", "query", "instant", "--format=json"]
        query += [f"http://{address}", expression]
        for _ in range(120):
            done = subprocess.run(query, capture_output=True, check=False)
            if done.returncode == 0 and (found := json.loads(done.stdout)):
                return {
                    label and s["metric"][label]: float(s["value"][1]) for s in found
                }
            time.sleep(0.5)
        pytest.fail(f"no answer to {expression}: {done.stderr}")

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if "Listening on" in line)
            address = re.search(r"127\.0\.0\.1:\d+", line)[0]
            yield ask
        finally:
            server.kill()
