#!/usr/bin/env python3
"""Replays two real models' trigger outcomes through `audit --run --model NEW --against OLD`.

A skill is taken if both models had requests with the same labels.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from harness.cli import Row, parser, positive, print_table
from harness.outcomes import Request, suites_in
from harness.project import throwaway_project
from harness.provider import Json

NEW, OLD = "claude-new", "claude-old"
REQUEST = re.compile(rb"Request (\d+) for ([\w-]+)\.")
REPEATS = 3
Library = dict[str, list[Request]]


def library_of(model: str, table: Path) -> Library:
    return {skill: requests for (skill, other), requests in suites_in(table).items() if other == model}


def shared(old: Library, new: Library) -> list[str]:
    def labels(requests: list[Request]) -> list[tuple[bool, int]]:
        return [(request.should_fire, request.runs) for request in requests]

    return [skill for skill in old if labels(old[skill]) == labels(new.get(skill, []))]


def audit(binary: str, old: Library, new: Library) -> list[Json]:
    """The audit's rows, when each model gives its recorded outcomes."""
    outcomes = {
        (model, skill, row): [repeat < request.fired for repeat in range(request.runs)]
        for model, library in ((OLD, old), (NEW, new))
        for skill, requests in library.items()
        for row, request in enumerate(requests)
    }

    def next_block(raw: bytes, request: Json) -> Json:
        asked = REQUEST.search(raw)
        if asked and outcomes[request["model"], asked[2].decode(), int(asked[1])].pop():
            return {"type": "tool_use", "id": "toolu_skill", "name": "Skill", "input": {"skill": asked[2].decode()}}
        return {"type": "text", "text": "No."}

    with throwaway_project() as project:
        project.provider.next_block = next_block  # type: ignore[method-assign]
        for skill in shared(old, new):
            project.write(f"library/{skill}/SKILL.md", f"---\nname: {skill}\ndescription: Helps.\n---\nHelp.\n")
            labels = enumerate(request.should_fire for request in old[skill])
            cases = [{"query": f"Request {row} for {skill}.", "should_trigger": label} for row, label in labels]
            project.write(f"library/{skill}/evals/triggers.json", {"queries": cases})
        result = project.root / "audit.json"
        flags = ["--agent", "builtin", "--isolation", "none", "--repeats", str(REPEATS), "--no-rehearsal", "--yes"]
        models = ["--model", NEW, "--against", OLD, "--max-trials", str(REPEATS * len(outcomes))]
        project.run([binary, "audit", "library", "--run", *models, *flags, "-f", "json", "-o", str(result)])
        rows: list[Json] = json.loads(result.read_text())["skills"]
        return rows


def drawn(library: Library, shuffler: random.Random) -> Library:
    """New outcomes of the positive requests. Each rate is moved off 0 and 1, so that every request can differ."""

    def draw(request: Request) -> Request:
        rate = (request.fired + 0.5) / (request.runs + 1)
        return Request(True, sum(shuffler.random() < rate for _ in range(REPEATS)), REPEATS)

    return {skill: [draw(it) for it in requests if it.should_fire] for skill, requests in library.items()}


def changes(rows: list[Json]) -> Iterator[Row]:
    yield ("Skill", "Old recall", "New recall", "Corrected p", "Named")
    for row in sorted(rows, key=lambda row: row["model_change"]["recall"]["p"]):
        change = row["model_change"]["recall"]
        named = "yes" if change["shown"] else "no"
        yield (row["name"], f"{change['old']:.0%}", f"{change['new']:.0%}", f"{change['p']:.3f}", named)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("table", type=Path)
    options.add_argument("--old", default="claude-opus-4-8")
    options.add_argument("--new", default="claude-opus-5")
    options.add_argument("--draws", type=positive, default=100, help="audits between two draws of the old model's rates")
    given = options.parse_args()
    old = library_of(given.old, given.table)
    print_table(changes(audit(given.binary, old, library_of(given.new, given.table))))

    shuffler = random.Random(1)
    alarms = 0
    for _ in range(given.draws):
        rows = audit(given.binary, drawn(old, shuffler), drawn(old, shuffler))
        alarms += any(row["model_change"]["recall"]["shown"] for row in rows)
    print_table([("Audits between equal models", "That named any skill"), (str(given.draws), str(alarms))])


if __name__ == "__main__":
    main()
