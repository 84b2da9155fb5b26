"""A real Prometheus scrapes the service, and opentelemetry-proto decodes what it pushes."""

import json
import math
import re
import time

import pytest
from hosting import ROOT, Service, api, eventually, web_server
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceRequest,
    ExportMetricsServiceResponse,
)
from prometheus_tools import lint, scraping

AGGREGATES = "count,sum:v,p99:v,distinct:v,ddsketch:v,top2:v,tdigest-p50:v"


def scraped(service):
    """Prometheus's job for it."""
    return {
        "job_name": "recant",
        "scheme": "https",
        "tls_config": {"ca_file": f"{service.folder}/tls.crt"},
        "authorization": {"credentials": service.signer.token("reader")},
        "static_configs": [{"targets": [service.metrics]}],
    }


def test_prometheus_scrapes_with_a_token_and_answers_queries(tmp_path, rows, minutes):
    with Service(tmp_path) as service:
        service.create("web", AGGREGATES, lateness="0")
        service.create("idle")
        service.add("web", rows)
        service.add("web", rows[:7])
        token = service.signer.token("reader")
        lint(service.page("/metrics", token)[1])
        with scraping([scraped(service)], tmp_path) as ask:
            latest = {host: minutes[host, 120_000] for host in "ab"}
            sums = ask('recant_value{recant_job="web",aggregate="sum_v"}', "host")
            assert sums == {host: math.fsum(latest[host]) for host in latest}
            counts = ask("recant_distribution_count", "host")
            assert counts == {host: len(latest[host]) for host in latest}

            def of_web(expression):
                return ask(expression, "recant_job")["web"]

            assert ask("recant_rows_total", "recant_job") == {"web": 3007, "idle": 0}
            assert of_web("recant_late_rows_total") == 7
            assert of_web("recant_closed_window_end_seconds") == 180
            assert of_web("recant_commit_seconds_count") == 2
            assert of_web('recant_memory_bytes{part="operators"}') > 1000
            assert of_web("histogram_quantile(1, recant_commit_seconds_bucket)") > 0
            lag = of_web("recant_watermark_lag_seconds")
            assert lag == pytest.approx(time.time() - 240, abs=100)
            bounds = ask('recant_error_percent{recant_job="web"}', "aggregate")
            assert bounds["ddsketch_v"] == pytest.approx(0.5415, abs=1e-3)
            assert (bounds["sum_v"], bounds["p99_v"], bounds["distinct_v"]) == (0, 0, 0)
            assert "tdigest_p50_v" not in bounds


def test_each_query_of_the_dashboard_has_an_answer(tmp_path, rows):
    panels = json.loads((ROOT / "deploy/grafana/recant.json").read_text())["panels"]
    with (
        web_server(lambda *_: (200, b"")) as url,
        Service(tmp_path, "--otlp", url) as service,
        scraping([scraped(service)], tmp_path) as ask,
    ):
        service.create("web", lateness="0")
        ask("recant_rows_total", "recant_job")
        service.add("web", rows)
        service.add("web", rows[:7])
        ask("recant_late_rows_total == 7", "recant_job")
        for target in (target for panel in panels for target in panel["targets"]):
            query = (
                target["expr"]
                .replace("$recant_job", ".*")
                .replace("$__rate_interval", "5m")
            )
            labels = re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))
            for label in labels or [None]:
                assert all(value >= 0 for value in ask(query, label).values()), query


def test_a_job_with_no_watermark_shows_its_results_as_they_stand(tmp_path):
    with Service(tmp_path) as service:
        options = api.JobOptions(key=["host"], agg=["count"])
        service.admin.CreateJob(api.CreateJobRequest(name="groups", options=options))
        service.create("windows")
        visits = [("a", 0), ("a", 60_000), ("a", 60_001), ("b", 0)]
        for job in "groups", "windows":
            service.add(job, [{"host": host, "t": t} for host, t in visits])
        page = service.page("/metrics", service.signer.token("reader"))[1]
    lint(page)
    found = re.findall(
        r'recant_value\{.*recant_job="(.).*host="(.)"\} (\d)', page.decode()
    )
    assert sorted(map("".join, found)) == ["ga3", "gb1", "wa2", "wb1"]


def test_series_are_capped_and_keys_stay_text(tmp_path):
    with Service(tmp_path, "--max-series", "5") as service:
        service.create("many", "count,max:t", ["recant_job"], lateness="0")
        service.create("sessions", size="", session="10", lateness="0")
        keys = [f'"x""}} 1\n# {n}"' for n in range(9)]
        service.add("many", [{"recant_job": k, "t": t} for k in keys for t in (0, 6e4)])
        visits = [("a", 0), ("a", 1), ("b", 5), ("a", 50), ("c", 99)]
        service.add("sessions", [{"host": host, "t": t} for host, t in visits])
        page = service.page("/metrics", service.signer.token("reader"))[1]
    lint(page)
    assert len(re.findall(rb'\nrecant_value\{.*recant_job="many"', page)) == 4
    assert b'recant_windows_left_out{recant_job="many"} 1' in page
    assert b'recant_windows_left_out{recant_job="sessions"} 0' in page
    assert sorted(re.findall(rb'host="(.)"\} (\d)', page)) == [
        (b"a", b"1"),
        (b"b", b"1"),
    ]


def points(bodies, name):
    """The points of a metric, by job, host and start in milliseconds."""
    found = {}
    for body in bodies:
        [resource] = ExportMetricsServiceRequest.FromString(body).resource_metrics
        [metric] = [m for m in resource.scope_metrics[0].metrics if m.name == name]
        for point in getattr(metric, metric.WhichOneof("data")).data_points:
            job, host = (attribute.value.string_value for attribute in point.attributes)
            found[job, host, point.start_time_unix_nano // 10**6] = point
    return found


def test_closed_windows_are_pushed_through_an_outage_and_a_kill(
    tmp_path, rows, minutes
):
    bodies, statuses = [], [503]

    def receive(headers, body):
        assert headers["Content-Type"] == "application/x-protobuf"
        status = statuses[-1] if headers["X-Key"] == "a=b" else 401
        bodies.extend([body] if status == 200 else [])
        return status, b""

    (tmp_path / "headers").write_text("# For the receiver\r\nX-Key = a=b\r\n")
    with web_server(receive) as url:
        flags = ["--otlp", url, "--otlp-headers", "headers", "--backlog", "0"]
        with Service(tmp_path, *flags) as service:
            service.create("web", AGGREGATES, lateness="0")
            for start in range(0, len(rows), 250):
                service.add("web", rows[start : start + 250])
            eventually(lambda: "503" in "".join(service.problems()))
        with Service(tmp_path, *flags) as service:
            service.admin.FinishJob(api.FinishJobRequest(job="web"))
            statuses.append(200)
            eventually(lambda: len(points(bodies, "count")) == len(minutes))
            eventually(lambda: not service.problems())

    counts, sketches = points(bodies, "count"), points(bodies, "ddsketch_v")
    for (host, start), values in minutes.items():
        assert counts["web", host, start].as_int == len(values)
        sketch = sketches["web", host, start]
        assert sketch.time_unix_nano == (start + 60_000) * 10**6
        assert sum(sketch.positive.bucket_counts) == sum(v > 0 for v in values)


def test_what_a_receiver_rejects_is_counted_and_not_sent_again(tmp_path):
    partial = ExportMetricsServiceResponse()
    partial.partial_success.rejected_data_points = 1
    answers = [(200, partial.SerializeToString()), (400, b"")]
    with (
        web_server(lambda *_: answers.pop()) as url,
        Service(tmp_path, "--otlp", url) as service,
    ):
        service.create("j", lateness="0")
        token = service.signer.token("reader")
        service.add("j", [{"host": "before 1970", "t": -1}])
        for minute in range(3):
            service.add("j", [{"host": "a", "t": 60_000 * minute}])
            line = f'refused_rows_total{{recant_job="j",sink="otlp"}} {minute + 1}\n'
            eventually(lambda x=line: x.encode() in service.page("/metrics", token)[1])
    assert answers == [] and service.log.count("gave up 1") == 3
