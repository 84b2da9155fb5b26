"""Joins of public data, against DuckDB. RECANT_DATA names the folder of the data sets."""

import os
import subprocess

import duckdb
import pytest

FLIGHTS = 336_776


@pytest.fixture(scope="module")
def data():
    return os.path.join(os.environ["RECANT_DATA"], "flights")


@pytest.fixture(scope="module")
def database(data):
    database = duckdb.connect()
    for file in ["flights.csv.gz", "planes.csv", "weather.csv.gz"]:
        load(database, file.split(".")[0], os.path.join(data, file))
    return database


def load(database, table, path):
    database.execute(
        f"create or replace table {table} as from read_csv(?, all_varchar = true)",
        [str(path)],
    )


def join(database, data, folder, right, flags, query):
    """Checks that the command gives the query's rows, each as often, and leaves them in `ours`."""
    files = [os.path.join(data, file) for file in ["flights.csv.gz", right]]
    command = [os.environ["RECANT_BINARY"], "join", *files, *flags.split()]
    subprocess.run([*command, "-o", folder / "out.csv"], check=True)
    load(database, "ours", folder / "out.csv")
    for a, b in [("from ours", query), (query, "from ours")]:
        assert database.sql(f"({a}) except all ({b}) limit 3").fetchall() == []


def count(database, condition):
    return database.sql(f"select count(*) from ours where {condition}").fetchall()[0][0]


def test_flights_join_their_planes(database, data, tmp_path):
    query = "select * from flights full join planes using (tailnum)"
    join(database, data, tmp_path, "planes.csv", "--on tailnum --kind full", query)
    assert count(database, "true") == FLIGHTS
    assert count(database, "type is null and tailnum is not null") == 50_094


def test_flights_join_the_latest_weather(database, data, tmp_path):
    flags = "--on origin --kind asof --time time_hour"
    query = """select f.*, w.* exclude (origin) from flights f asof left join weather w
        on f.origin = w.origin and f.time_hour::timestamp >= w.time_hour::timestamp"""
    join(database, data, tmp_path, "weather.csv.gz", flags, query)
    assert count(database, "true") == FLIGHTS
    assert count(database, "time_hour is distinct from right_time_hour") == 1_556
