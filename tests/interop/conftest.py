"""Other people's programs read what the binary writes. RECANT_BINARY names the binary."""

import csv
import io
import os
import random
import subprocess
from collections import defaultdict
from fractions import Fraction

import pytest


@pytest.fixture(scope="session")
def recant():
    """Runs the binary on rows, given as dictionaries, and returns its output."""

    def run(line, rows, *arguments):
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
        command = [os.environ["RECANT_BINARY"], *line.split(), *arguments]
        done = subprocess.run(
            command, input=text.getvalue().encode(), capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    return run


@pytest.fixture(scope="session")
def rows():
    """Three minutes of rows in time order. The values have both signs, zeros and powers of two."""
    rng = random.Random(7)

    def value():
        magnitude = rng.choice([0, 2 ** rng.randint(-3, 9), rng.lognormvariate(2, 2)])
        return magnitude * rng.choice([1, 1, -1])

    return [
        {"t": 60_000 + 60 * i, "host": rng.choice("ab"), "v": value()}
        for i in range(3000)
    ]


@pytest.fixture(scope="session")
def minutes(rows):
    """The values of each (host, start of the minute)."""
    values = defaultdict(list)
    for row in rows:
        values[row["host"], row["t"] // 60_000 * 60_000].append(row["v"])
    return dict(values)


@pytest.fixture(scope="session")
def written_sum():
    """The float nearest to the sum of the decimals that some floats are written as."""
    return lambda values: float(sum(Fraction(repr(value)) for value in values))


@pytest.fixture(params=["result", "closed --lateness 0 --batch 100"])
def by_minute(request):
    """The command whose windows are `minutes`, in each mode that metrics have."""
    return f"window --time t --key host --size 1m --emit {request.param}"
