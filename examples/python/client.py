"""Sends a CSV file to `recant serve`, and prints its windows as `recant window` does."""

import argparse
import csv
import gzip
import io
import sys
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import grpc
from recant.aggregator.v1 import aggregator_pb2 as api
from recant.aggregator.v1.aggregator_pb2_grpc import AggregatorServiceStub
from recant.v1.results_pb2 import ResultRow, Value

ROWS_PER_ADD = 5000
ATTEMPTS = 8
PASSING = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED}
FLOATS = ("mean_", "var_", "stddev_", "entropy_", "ewma_")


def connect(address: str, ca: Path | None, token: Path | None) -> grpc.Channel:
    if ca is None and token is None:
        return grpc.insecure_channel(address)
    credentials = grpc.ssl_channel_credentials(ca.read_bytes() if ca else None)
    if token:
        bearer = grpc.access_token_call_credentials(token.read_text().strip())
        credentials = grpc.composite_channel_credentials(credentials, bearer)
    return grpc.secure_channel(address, credentials)


def batches(path: Path) -> Iterator[bytes]:
    """Each has the header, because each add stands alone."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        rows = csv.reader(line.decode() for line in file)
        header = next(rows)
        while batch := list(islice(rows, ROWS_PER_ADD)):
            text = io.StringIO()
            csv.writer(text).writerows([header, *batch])
            yield text.getvalue().encode()


def add(
    service: AggregatorServiceStub, request: api.AddChangesRequest
) -> api.AddChangesResponse:
    """A retry is safe: the producer and sequence number have it applied only once."""
    for attempt in range(ATTEMPTS - 1):
        try:
            return service.AddChanges(request)
        except grpc.RpcError as error:
            if error.code() not in PASSING:
                raise
            time.sleep(0.1 * 2**attempt)
    return service.AddChanges(request)


def cell(name: str, value: Value) -> object:
    """For null, a number or JSON. Sketches are in `value.sketch`."""
    kind = value.number.WhichOneof("kind")
    found = getattr(value.number, kind) if kind else value.json
    # A whole mean comes as an integer, and in CSV would pass for a column of them.
    is_whole_float = isinstance(found, int) and name.startswith(FLOATS)
    return f"{found}.0" if is_whole_float else found


def columns(row: ResultRow) -> dict[str, object]:
    cells: dict[str, object] = {key.name: key.text for key in row.keys}
    for name, millis in ("start", row.window.start), ("end", row.window.end):
        moment = datetime.fromtimestamp(millis / 1000, UTC)
        cells[f"window_{name}"] = moment.isoformat().replace("+00:00", "Z")
    return cells | {named.name: cell(named.name, named.value) for named in row.values}


def run(service: AggregatorServiceStub, args: argparse.Namespace) -> None:
    window = api.WindowOptions(time=args.time, size=args.size, slide=args.slide)
    options = api.JobOptions(key=args.key, agg=args.agg, diff=args.diff, window=window)
    service.CreateJob(api.CreateJobRequest(name=args.job, options=options))

    producer = str(uuid.uuid4())
    for sequence, rows in enumerate(batches(args.file), start=1):
        request = api.AddChangesRequest(
            job=args.job, rows=rows, producer=producer, sequence=sequence
        )
        for row in add(service, request).rejected:
            print(f"add {sequence}, line {row.line}: {row.reason}", file=sys.stderr)

    messages = service.GetWindows(api.GetWindowsRequest(job=args.job))
    results = [columns(row) for message in messages for row in message.rows]
    if results:
        writer = csv.DictWriter(sys.stdout, list(results[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--address", default="localhost:50051")
    parser.add_argument("--ca", type=Path, help="the certificate to trust, as PEM")
    parser.add_argument("--token", type=Path, help="a file with an admin's token")
    for flag in "--job", "--time", "--size":
        parser.add_argument(flag, required=True)
    for flag in "--slide", "--diff":
        parser.add_argument(flag)
    for flag in "--key", "--agg":
        parser.add_argument(flag, action="append")
    args = parser.parse_args()
    with connect(args.address, args.ca, args.token) as channel:
        try:
            run(AggregatorServiceStub(channel), args)
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
