"""Seeded random queries over the tables t and u. Every relation has the columns a, b, c and d, so that any fits anywhere."""

import random

COLUMNS = "a BIGINT, b BIGINT, c TEXT, d DECIMAL(8, 2)"


class Queries:
    """With one seed, both dialects give the same queries."""

    def __init__(self, seed, is_duckdb):
        self.random = random.Random(seed)
        self.is_duckdb = is_duckdb
        self.names = 0

    def pick(self, *choices):
        """Calls the choice if it is a function, so that the others cost nothing."""
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def relation(self, depth):
        if depth == 0:
            return f"SELECT * FROM {self.pick('t', 'u')}"
        kinds = [self.select, self.subquery, self.join, self.join, self.group]
        kinds += [self.combine, self.top, self.over, self.qualify, self.window]
        return self.random.choice(kinds)(depth - 1)

    def source(self, depth):
        """What FROM takes, and its name."""
        self.names += 1
        name = f"r{self.names}"
        return f"({self.relation(self.random.randint(depth // 2, depth))}) {name}", name

    def integer(self, *names):
        def column():
            return f"{self.pick(*names)}.{self.pick('a', 'b')}"

        return self.pick(
            column,
            column,
            column,
            lambda: f"({column()} {self.pick('+', '-', '*')} {column()}) % 5",
            lambda: f"coalesce({column()}, {self.random.randint(0, 3)})",
            lambda: f"CASE WHEN {self.condition(*names)} THEN {column()} ELSE 1 END",
        )

    def condition(self, *names):
        name, sign = self.pick(*names), self.pick("=", "<>", "<", "<=", ">", ">=")
        return self.pick(
            lambda: f"{self.integer(names[0])} {sign} {self.integer(names[-1])}",
            lambda: f"{name}.a {sign} {self.random.randint(0, 3)}",
            lambda: f"{name}.d {sign} 0.5",
            lambda: f"{names[0]}.c {sign} {names[-1]}.c",
            lambda: f"{name}.{self.pick(*'abcd')} IS {self.pick('', 'NOT ')}NULL",
            lambda: f"{name}.b {self.pick('', 'NOT ')}IN (0, 2, {name}.a)",
            lambda: (
                f"{self.pick('', 'NOT ')}({self.condition(*names)} "
                f"{self.pick('AND', 'OR')} {self.condition(*names)})"
            ),
        )

    def columns(self, *names):
        a, b = self.integer(*names), self.integer(*names)
        d = self.pick(f"{self.pick(*names)}.d", f"{names[0]}.d - {names[-1]}.d + 0.25")
        return f"{a} AS a, {b} AS b, {self.pick(*names)}.c AS c, {d} AS d"

    def order(self, name):
        """It leaves no ties but between equal rows."""
        columns = self.random.sample("abcd", 4)
        return ", ".join(self.sorted(f"{name}.{column}") for column in columns)

    def sorted(self, column):
        return column + self.pick("", " DESC", " NULLS FIRST", " DESC NULLS LAST")

    def aggregate(self, name, over=""):
        value = self.integer(name)
        plain = [
            "count(*)",
            *(f"{it}({value})" for it in ("count", "sum", "min", "max")),
        ]
        call = self.pick(
            *plain,
            f"count(DISTINCT {value})",
            f"avg({value})",
            f"median({value})",
            f"quantile_disc({value}, 0.75)",
        )
        if not over:
            call = self.pick(call, call, call, f"sum(DISTINCT {value})")
        only = self.pick("", "", lambda: f" FILTER (WHERE {self.condition(name)})")
        return f"CAST(floor(({call}{only}{over}) * 2) AS BIGINT) % 50"

    def select(self, depth):
        source, name = self.source(depth)
        return f"SELECT {self.pick('', 'DISTINCT ')}{self.columns(name)} FROM {source} WHERE {self.condition(name)}"

    def subquery(self, depth):
        (source, name), (inner, other) = self.source(depth), self.source(depth)
        link = self.pick("true", f"{other}.a = {name}.b", f"{other}.c = {name}.c")
        rows = f"FROM {inner} WHERE {link} AND {self.condition(other)}"
        test = self.pick(
            f"EXISTS (SELECT 1 {rows})",
            f"{name}.a IN (SELECT {other}.b {rows})",
            f"{name}.a < (SELECT {self.pick('count', 'sum', 'max')}({other}.b) {rows})",
        )
        test = self.pick(test, f"NOT ({test})", f"{test} OR {name}.b = 1")
        return f"SELECT * FROM {source} WHERE {test}"

    def join(self, depth):
        (left, first), (right, second) = self.source(depth), self.source(depth)
        kind = self.pick("INNER", "LEFT", "RIGHT", "FULL")
        equal = f"{first}.a {self.pick('=', '=', 'IS NOT DISTINCT FROM')} {second}.{self.pick('a', 'b')}"
        other = self.condition(first, second)
        on = self.pick(
            equal, f"({equal}) AND {other}", f"{first}.a < {second}.b AND {other}"
        )
        where = self.pick("", "", lambda: f" WHERE {self.condition(first, second)}")
        return f"SELECT {self.columns(first, second)} FROM {left} {kind} JOIN {right} ON {on}{where}"

    def group(self, depth):
        source, name = self.source(depth)
        b, d = self.aggregate(name), f"{self.pick('sum', 'min', 'max')}({name}.d)"
        a, c, keys = self.pick(
            (f"{name}.a", f"{name}.c", f"GROUP BY {name}.a, {name}.c"),
            (f"{name}.a", f"{name}.c", f"GROUP BY ROLLUP ({name}.c, {name}.a)"),
            (f"{name}.b", f"max({name}.c)", f"GROUP BY {name}.b HAVING count(*) < 4"),
            (self.aggregate(name), f"min({name}.c)", ""),
        )
        return f"SELECT {a} AS a, {b} AS b, {c} AS c, {d} AS d FROM {source} {keys}"

    def combine(self, depth):
        word = self.pick("UNION", "INTERSECT", "EXCEPT") + self.pick("", " ALL")
        sides = [self.source(depth)[0] for _ in range(2)]
        coarse = "SELECT a % 2 AS a, b % 2 AS b, 'x' AS c, 0.25 AS d FROM "
        select = self.pick("SELECT * FROM ", coarse)
        return f"{select}{sides[0]} {word} {select}{sides[1]}"

    def top(self, depth):
        source, name = self.source(depth)
        limit = f"LIMIT {self.random.randint(1, 6)}{self.pick('', ' OFFSET 2')}"
        return f"SELECT * FROM {source} ORDER BY {self.order(name)} {limit}"

    def over(self, depth):
        source, name = self.source(depth)
        keys = self.pick("", f"PARTITION BY {name}.c ")
        total = f"{keys}ORDER BY {self.order(name)}"
        tied = f"{keys}ORDER BY {self.sorted(f'{name}.a')}"
        start = self.pick(
            "UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW"
        )
        end = self.pick(
            "UNBOUNDED FOLLOWING", "1 FOLLOWING", "CURRENT ROW", "CURRENT ROW"
        )
        rows, spans = (
            f"{total} ROWS BETWEEN {start} AND {end}",
            f"{tied} RANGE BETWEEN {start} AND {end}",
        )
        call = self.pick(
            f"row_number() OVER ({total})",
            f"{self.pick('rank', 'dense_rank')}() OVER ({tied})",
            f"{self.pick('lag', 'lead')}({name}.b, {self.random.randint(1, 2)}) OVER ({total})",
            f"{self.pick('first_value', 'last_value')}({name}.b) OVER ({rows})",
            *(
                self.aggregate(name, f" OVER ({it})")
                for it in (keys, tied, rows, spans)
            ),
        )
        return f"SELECT {name}.a, {call} AS b, {name}.c, {name}.d FROM {source}"

    def qualify(self, depth):
        source, name = self.source(depth)
        place = self.pick(
            f"row_number() OVER (PARTITION BY {name}.b ORDER BY {self.order(name)})",
            f"{self.pick('rank', 'dense_rank')}() OVER (PARTITION BY {name}.c ORDER BY {self.sorted(f'{name}.b')})",
        )
        return f"SELECT * FROM {source} QUALIFY {place} {self.pick('= 1', '<= 2', '< 2', '= 2', '> 1')}"

    def window(self, depth):
        source, name = self.source(depth)
        slide, size = self.pick((2, 2), (1, 3), (2, 4))
        rows = f"(SELECT * FROM {source} WHERE a BETWEEN -9 AND 9)"
        windows = f"hop({rows}, a, {slide}, {size})"
        if self.is_duckdb:
            starts = f"range(-20, 20, {slide}) s(window_start)"
            windows = f"(FROM {rows} JOIN {starts} ON a >= window_start AND a < window_start + {size})"
        measures = f"{self.aggregate(name)} AS b, c, sum(d) AS d"
        return f"SELECT window_start AS a, {measures} FROM {windows} {name} GROUP BY window_start, c"
