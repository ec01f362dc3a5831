"""Measured values, and how they are written."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Amount:
    value: float
    unit: Literal["ms", "KB", "MB"]

    def __str__(self) -> str:
        return f"{rounded(self.value)} {self.unit}"


# By the names that they have in a table.
Figures = dict[str, Amount]


def duration(seconds: float) -> Amount:
    return Amount(seconds * 1e3, "ms")


def memory(size: int) -> Amount:
    return Amount(size / 1e6, "MB")


def rounded(value: float) -> str:
    return f"{value:.1f}" if 0 < value < 9.95 else f"{value:,.0f}"


def ratio(ours: Amount, theirs: Amount) -> str:
    if ours.value == 0 or theirs.value == 0:
        return ""
    times = theirs.value / ours.value
    return f"1/{rounded(times)}" if times >= 2 else f"{1 / times:.2f}"
