"""Writes unicode_tables.h from the Unicode Character Database, version 15.0.

python3 unicode_tables.py /usr/share/unicode >unicode_tables.h
"""

import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

UCD = Path(sys.argv[1])
FLAGS = [
    "Hex_Digit",
    "Ideographic",
    "Join_Control",
    "Noncharacter_Code_Point",
    "Other_Alphabetic",
    "Other_Lowercase",
    "Other_Uppercase",
    "White_Space",
]


def records(name: str) -> Iterator[list[str]]:
    for line in (UCD / name).read_text(encoding="utf-8").splitlines():
        if data := line.partition("#")[0].strip():
            yield [field.strip() for field in data.split(";")]


def characters_by_value(name: str) -> dict[str, set[int]]:
    found: dict[str, set[int]] = defaultdict(set)
    for span, value in records(name):
        first, _, last = span.partition("..")
        found[value].update(range(int(first, 16), int(last or first, 16) + 1))
    return found


def properties() -> Iterator[tuple[str, str, str, set[int]]]:
    """Each property's kind, name, other name and characters."""
    for name, codes in sorted(characters_by_value("extracted/DerivedGeneralCategory.txt").items()):
        yield "CATEGORY", name, name, codes
    flags = characters_by_value("PropList.txt")
    for name in FLAGS:
        yield "FLAG", name, name, flags[name]
    short = {row[2]: row[1] for row in records("PropertyValueAliases.txt") if row[0] == "sc"}
    shared = characters_by_value("ScriptExtensions.txt")
    for name, codes in sorted(characters_by_value("Scripts.txt").items()):
        yield "SCRIPT", name, short[name], codes
        more = {c for users in shared if short[name] in users.split() for c in shared[users]}
        if more - codes:
            yield "SCRIPT_EXTENSION", name, short[name], more - codes
    for name, codes in characters_by_value("Blocks.txt").items():
        yield "BLOCK", name, "Greek" if name == "Greek and Coptic" else name, codes
    ages = characters_by_value("DerivedAge.txt")
    assert max(ages, key=float) == "15.0"
    yield "NEWER_THAN", "13.0", "13.0", ages["14.0"] | ages["15.0"]
    yield "NEWER_THAN", "14.0", "14.0", ages["15.0"]


def cases() -> Iterator[tuple[int, int, int, int]]:
    """The fields of Case in unicode.c."""
    rows = list(records("UnicodeData.txt"))
    upper = {int(row[0], 16): int(row[12], 16) for row in rows if row[12]}
    lower = {int(row[0], 16): int(row[13], 16) for row in rows if row[13]}
    cased = sorted({*upper, *upper.values(), *lower, *lower.values()})
    folded = {c: lower.get(upper.get(c, c), upper.get(c, c)) for c in cased}
    rings = defaultdict(list)
    for c in cased:
        rings[folded[c]].append(c)
    for c in cased:
        ring = rings[folded[c]]
        assert upper.get(c, c) in ring and folded[c] in ring
        yield c, upper.get(c, c), folded[c], ring[(ring.index(c) + 1) % len(ring)]


def spans(codes: set[int]) -> list[tuple[int, int]]:
    firsts = sorted(c for c in codes if c - 1 not in codes)
    lasts = sorted(c for c in codes if c + 1 not in codes)
    return list(zip(firsts, lasts, strict=True))


def print_numbers(declaration: str, rows: Iterable[tuple[int, ...]]) -> None:
    text = " ".join("{" + ",".join(map(hex, row)) + "}," for row in rows)
    print(f"\nstatic const {declaration}[] = {{\n{textwrap.fill(text, 100)}\n}};")


def main() -> None:
    print("/* Written by unicode_tables.py.  The data is Unicode, Inc.'s: see debian/copyright. */")
    print("/* clang-format off */\n\nstatic const Property properties[] = {")
    ranges: list[tuple[int, int]] = []
    for kind, name, alias, codes in properties():
        own = spans(codes)
        other = "NULL" if alias == name else f'"{alias}"'
        print(f'{{GS_UNICODE_{kind}, {len(ranges)}, {len(own)}, "{name}", {other}}},')
        ranges += own
    print("};")
    print_numbers("GsCodeRange property_ranges", ranges)
    print_numbers("Case cases", cases())


main()
