"""Rows of the table, and how their numbers are written."""

import subprocess
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Skip(Exception):
    """Something that a measure needs is absent. The message says what."""


class Failure(Exception):
    """A measure went wrong, so its number would mean nothing."""


class Target(NamedTuple):
    text: str
    is_met: bool


class Row(NamedTuple):
    measure: str
    figure: str
    detail: str = ""
    target: Target | None = None

    def markdown(self) -> str:
        target = ""
        if self.target:
            target = self.target.text + ("" if self.target.is_met else ", **missed**")
        cells = (self.measure, self.figure, target, self.detail)
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


Rows = Iterator[Row]
HEADER = "| Measure | Figure | Target | From |\n|---|--:|---|---|"
FAILED = "failed"


def guarded(measure: str, rows: Iterable[Row]) -> Rows:
    """The rows as far as they go, and then one that says why there are no more."""
    try:
        yield from rows
    except Skip as reason:
        yield Row(measure, "skipped", str(reason))
    except (Failure, OSError, subprocess.SubprocessError) as reason:
        yield Row(measure, FAILED, " ".join(str(reason).split()))


def digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 99.95 else f"{number:.3g}"


def duration(seconds: float) -> str:
    return f"{digits(seconds)} s" if seconds >= 1 else f"{digits(seconds * 1e3)} ms"


def ratio(number: float) -> str:
    return f"{digits(number)}×"


def percent(share: float) -> str:
    return f"{digits(share * 100)}%"


def megabytes(size: float) -> str:
    return f"{digits(size / 1e6)} MB"


def instructions(count: int) -> str:
    amount = f"{digits(count / 1e9)} G" if count >= 1e9 else f"{digits(count / 1e6)} M"
    return f"{amount} instructions"


def within(measure: str, seconds: float, most: float, detail: str = "") -> Row:
    return Row(measure, duration(seconds), detail, Target(f"≤ {duration(most)}", seconds <= most))


def speedup(measure: str, times: float, least: float, detail: str = "") -> Row:
    return Row(measure, ratio(times), detail, Target(f"≥ {ratio(least)}", times >= least))
