"""The benchmark's queries. "{table}" stands for the table's name."""

from dataclasses import dataclass
from pathlib import Path

from postgres import quote

KEYWORDS = (Path(__file__).parent / "keywords.txt").read_text().split()
REGEX = "(timeout|refused|denied) [a-z]+ [a-e]{3}"
TITLES = {
    "like": "LIKE",
    "ilike": "ILIKE",
    "regex": "regex",
    "any": "LIKE ANY of 25",
    "case": "CASE of 25 arms",
}


@dataclass(frozen=True)
class Case:
    name: str
    stock: str
    own: str | None = None  # the same with gpustr's functions
    duckdb: str | None = None  # where its dialect differs
    runs_stock: bool = True  # false where that is too slow; DuckDB then checks the answer

    @property
    def title(self) -> str | None:
        """Set for the main cases."""
        return TITLES.get(self.name)

    def on(self, table: str) -> str:
        return self.stock.replace("{table}", table)


def count_where(condition: str) -> str:
    return f"SELECT count(*) FROM {{table}} WHERE {condition}"


def count_by(key: str) -> str:
    return f"SELECT {key}, count(*) FROM {{table}} GROUP BY 1"


def first_arm(conditions: list[str]) -> str:
    arms = " ".join(f"WHEN {condition} THEN {i}" for i, condition in enumerate(conditions, 1))
    return count_by(f"CASE {arms} ELSE 0 END")


def array(strings: list[str]) -> str:
    return f"ARRAY[{', '.join(map(quote, strings))}]"


def mixed_arms(regex_test: str) -> list[str]:
    forms = [regex_test.format("'{} [a-z]+ [a-e]'"), "line LIKE '%{} _a%'", "line ILIKE '%{}%'"]
    return [forms[i % len(forms)].format(keyword) for i, keyword in enumerate(KEYWORDS)]


LIKES = [f"%{keyword}%" for keyword in KEYWORDS]
STOCK_ARMS = mixed_arms("line ~ {}")
DUCKDB_ARMS = mixed_arms("regexp_matches(line, {})")

TEXT_CASES = [
    Case(
        "like",
        count_where("line LIKE '%timeout%'"),
        count_where("gpu_like(line, '%timeout%')"),
    ),
    Case(
        "ilike",
        count_where("line ILIKE '%timeout%'"),
        count_where("gpu_ilike(line, '%timeout%')"),
    ),
    Case(
        "regex",
        count_where(f"line ~ {quote(REGEX)}"),
        count_where(f"gpu_regex(line, {quote(REGEX)})"),
        count_where(f"regexp_matches(line, {quote(REGEX)})"),
    ),
    Case(
        "any",
        count_where(f"line LIKE ANY ({array(LIKES)})"),
        count_where(f"gpu_contains_any(line, {array(KEYWORDS)})"),
        count_where(" OR ".join(f"line LIKE {quote(like)}" for like in LIKES)),
    ),
    Case(
        "first",
        first_arm([f"strpos(line, {quote(keyword)}) > 0" for keyword in KEYWORDS]),
        count_by(f"gpu_contains_first(line, {array(KEYWORDS)})"),
    ),
    Case("case", first_arm([f"strpos(lower(line), {quote(word)}) > 0" for word in KEYWORDS])),
    Case("one-arm", first_arm(STOCK_ARMS[:1]), duckdb=first_arm(DUCKDB_ARMS[:1]), runs_stock=False),
    Case("mixed", first_arm(STOCK_ARMS), duckdb=first_arm(DUCKDB_ARMS), runs_stock=False),
]
