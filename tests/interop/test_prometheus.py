"""Both Prometheus formats: promtool lints the text, and a server on loopback scrapes each."""

import math
import re
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prometheus_tools import lint, scraping

CONTENT_TYPES = {
    "prometheus": "text/plain; version=0.0.4",
    "prometheus-protobuf": "application/vnd.google.protobuf; "
    "proto=io.prometheus.client.MetricFamily; encoding=delimited",
}
AWKWARD_TEXTS = ['say "hi"', "back\\slash\\n", "two\nlines", "東京", "a,b}", "#"]


def test_awkward_names_and_texts_are_clean(recant):
    keys = ["hostName", "host name", "__name__", "le", "quantile", "9", "東京"]
    rows = [
        dict.fromkeys(keys, text) | {"timeMs_total": value}
        for text in [*AWKWARD_TEXTS, None]
        for value in ["inf", "-inf", "NaN", 1.7e308, 5e-324, 0, -1]
    ]
    aggregates = "count,min:timeMs_total,sum:timeMs_total,ddsketch:timeMs_total"
    line = f"group --agg {aggregates} --output prometheus"
    page = recant(line, rows, "--key", ",".join(keys))
    lint(page)
    assert page.count(b"\nrecant_value{") == 3 * (len(AWKWARD_TEXTS) + 1)


def test_each_bucket_counts_the_values_up_to_its_bound(
    recant, by_minute, rows, minutes
):
    page = recant(f"{by_minute} --agg count,ddsketch:v --output prometheus", rows)
    lint(page)
    pattern = r'_bucket\{.*host="(.)",window_start="(\d+)".*le="(.*)"\} (\d+)'
    buckets = re.findall(pattern, page.decode())
    assert {(host, int(start)) for host, start, _, _ in buckets} == minutes.keys()
    for host, start, bound, count in buckets:
        assert int(count) == sum(v <= float(bound) for v in minutes[host, int(start)])


def test_the_bounds_hold_at_the_ends_of_the_floats(recant):
    magnitudes = [math.inf, sys.float_info.max, *(n * 5e-324 for n in range(200))]
    values = [sign * magnitude for magnitude in magnitudes for sign in [1, -1]]
    line = "group --agg ddsketch:v --output prometheus"
    page = recant(line, [{"v": v} for v in values])
    buckets = re.findall(r'le="(.*)"\} (\d+)', page.decode())
    bounds = [float(bound) for bound, _ in buckets]
    assert bounds == sorted(set(bounds)) and bounds[-1] == math.inf
    for bound, count in buckets:
        assert int(count) == sum(v <= float(bound) for v in values)


@contextmanager
def serving(pages):
    """Serves the page of each format at /FORMAT, and gives the address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", CONTENT_TYPES[self.path[1:]])
            self.end_headers()
            self.wfile.write(pages[self.path[1:]])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def query(recant, rows, tmp_path_factory):
    """Asks a server that has scraped both formats, and gives the answers by host."""
    rows = rows + [{"t": 0, "host": text, "v": 1} for text in AWKWARD_TEXTS]
    line = "group --key host --agg sum:v,ddsketch:v --output"
    pages = {name: recant(line, rows, name) for name in CONTENT_TYPES}
    folder = tmp_path_factory.mktemp("prometheus")
    with serving(pages) as target:
        targets = [{"targets": [target]}]
        jobs = [
            {"job_name": name, "metrics_path": f"/{name}", "static_configs": targets}
            for name in CONTENT_TYPES
        ]
        with scraping(jobs, folder) as ask:
            yield lambda expression: ask(expression, "host")


@pytest.mark.parametrize(
    ("job", "histogram"),
    [
        ("prometheus", "recant_distribution_bucket"),
        ("prometheus-protobuf", "recant_distribution"),
    ],
)
def test_a_server_finds_the_sums_and_the_quantiles(
    query, rows, written_sum, job, histogram
):
    values = sorted(row["v"] for row in rows if row["host"] == "a")
    sums = query(f'recant_value{{job="{job}"}}')
    assert sums.keys() == {"a", "b", *AWKWARD_TEXTS}
    assert sums["a"] == written_sum(values)
    for rank in range(7, len(values), 97):
        q = (rank + 0.5) / len(values)
        estimates = query(f'histogram_quantile({q}, {histogram}{{job="{job}"}})')
        # Prometheus interpolates, so it can be off by the bucket's whole width.
        assert estimates["a"] == pytest.approx(values[rank], rel=2 ** (1 / 64) - 1)
