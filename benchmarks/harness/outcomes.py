"""A table of real models' trigger outcomes.

It is tab-separated, and has a row for each request, with the columns skill, model, should_trigger, fired and runs.
"""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Request:
    should_fire: bool
    fired: int
    runs: int

    @property
    def right(self) -> int:
        return self.fired if self.should_fire else self.runs - self.fired


def suites_in(table: Path) -> dict[tuple[str, str], list[Request]]:
    """The requests of each skill on each model."""
    suites = defaultdict(list)
    with table.open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            request = Request(row["should_trigger"] == "1", int(row["fired"]), int(row["runs"]))
            suites[row["skill"], row["model"]].append(request)
    return suites
