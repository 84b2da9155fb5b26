"""DuckDB beside `recant profile`: each field's exact distinct, entropy, median and MAD.

Writes a line of JSON for each field, and prints the query's seconds.
"""

from duckdb_peer import race

# The fastest form found. The file is read once, with its types given, and each field is
# grouped once. Where numbers repeat much, their medians come from those counts too. One
# SELECT of count(DISTINCT), entropy, median and mad takes half as long again.
NO_MEDIANS = "SELECT NULL AS median, NULL AS mad"
FROM_ROWS = "SELECT median({field}) AS median, mad({field}) AS mad FROM documents"
FROM_COUNTS = """
    WITH ranks AS (
        SELECT v, 2 * sum(n) OVER (ORDER BY v) - sum(n) OVER () AS lead FROM counts
    ), middle AS MATERIALIZED (
        SELECT (min(v) FILTER (lead >= 0) + min(v) FILTER (lead > 0)) / 2 AS m FROM ranks
    ), deviations AS (
        SELECT m, abs(v - m) AS d, 2 * sum(n) OVER (ORDER BY d) - sum(n) OVER () AS lead
        FROM counts, middle
    )
    SELECT any_value(m) AS median,
        (min(d) FILTER (lead >= 0) + min(d) FILTER (lead > 0)) / 2 AS mad
    FROM deviations
"""
FIELDS = {
    "client.shop": NO_MEDIANS,
    "client.user": NO_MEDIANS,
    "is_paid": NO_MEDIANS,
    "item.count": FROM_COUNTS,
    "item.grams": FROM_COUNTS,
    "item.price": FROM_ROWS,
    "order": NO_MEDIANS,
    "time": FROM_ROWS,
}


def figures(path: str, medians: str) -> str:
    field = f'"{path}"'
    return f"""(
        WITH counts AS (SELECT {field} AS v, count(*) AS n FROM documents GROUP BY v)
        SELECT '$.{path}' AS path, * FROM (
            SELECT count(*) AS "distinct",
                log2(sum(n)) - sum(n * log2(n)) / sum(n) AS entropy
            FROM counts
        ), ({medians.format(field=field)})
    )"""


QUERY = f"""
    WITH documents AS MATERIALIZED (
        SELECT {", ".join(f'document.{path} AS "{path}"' for path in FIELDS)}
        FROM read_json('documents.jsonl', format = 'newline_delimited', columns = {{
            'order': 'VARCHAR', 'time': 'BIGINT', 'is_paid': 'BOOLEAN',
            'client': 'STRUCT(user VARCHAR, shop VARCHAR)',
            'item': 'STRUCT(price DOUBLE, grams INTEGER, count INTEGER)'
        }}) AS document
    )
    {" UNION ALL ".join(figures(*field) for field in FIELDS.items())}
    ORDER BY path
"""

if __name__ == "__main__":
    race({"profile": QUERY}, "json")
