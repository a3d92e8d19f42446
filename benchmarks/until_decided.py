#!/usr/bin/env python3
"""Replays real models' trigger outcomes through `--until-decided`, and counts the trials that it takes."""

import json
import random
from collections import Counter
from pathlib import Path

from harness.cli import parser, positive, print_table
from harness.outcomes import Request, suites_in
from harness.project import throwaway_project
from harness.provider import ROW, SKILL, Json, Provider, prompt

# These are the default gates of a trigger file.
ACCURACY, RECALL = 0.85, 0.80


def full_verdict(suite: list[Request]) -> str:
    def meets(requests: list[Request], floor: float) -> bool:
        return sum(it.right for it in requests) >= floor * sum(it.runs for it in requests) - 1e-9

    return "pass" if meets(suite, ACCURACY) and meets([it for it in suite if it.should_fire], RECALL) else "fail"


def replay(provider: Provider, suite: list[Request], seed: int) -> None:
    """Has the model give each request's recorded outcomes, in random order."""
    shuffler = random.Random(seed)
    outcomes = [shuffler.sample([True, False], it.runs, counts=[it.fired, it.runs - it.fired]) for it in suite]

    def next_block(raw: bytes, request: Json) -> Json:
        provider.requests += 1
        row = ROW.search(raw)
        if row and outcomes[int(row[1])].pop():
            return {"type": "tool_use", "id": "toolu_skill", "name": "Skill", "input": {"skill": SKILL}}
        return {"type": "text", "text": "No."}

    provider.next_block = next_block  # type: ignore[method-assign]


def decide(binary: str, suite: list[Request], seed: int, jobs: int) -> tuple[str, int]:
    """The verdict, and the trials that it took."""
    with throwaway_project() as project:
        replay(project.provider, suite, seed)
        requests = [{"query": prompt(row), "should_trigger": it.should_fire} for row, it in enumerate(suite)]
        project.write(f"plugin/skills/{SKILL}/evals/triggers.json", json.dumps(requests))
        flags = ["--agent", "builtin", "--repeats", str(suite[0].runs), "--seed", str(seed), "-j", str(jobs)]
        usage = project.run([binary, "run", f"plugin/skills/{SKILL}", "--until-decided", *flags], exit_codes=(0, 1))
        return "pass" if usage.exit_code == 0 else "fail", project.provider.requests


def main() -> None:
    options = parser(__doc__)
    options.add_argument("table", type=Path)
    options.add_argument("--jobs", type=positive, default=1)
    given = options.parse_args()
    totals: dict[str, Counter[str]] = {name: Counter() for name in ("pass", "fail", "all")}
    for seed, suite in enumerate(suites_in(given.table).values()):
        expected = full_verdict(suite)
        verdict, taken = decide(given.binary, suite, seed, given.jobs)
        for name in (expected, "all"):
            planned = sum(request.runs for request in suite)
            totals[name].update(suites=1, planned=planned, taken=taken, differing=int(verdict != expected))
    rows = [("Full run's verdict", "Suites", "Trials", "Taken", "Other verdicts")]
    for name, total in totals.items():
        share = f"{total['taken'] / max(1, total['planned']):.1%}"
        rows.append((name, str(total["suites"]), str(total["planned"]), share, str(total["differing"])))
    print_table(rows)


if __name__ == "__main__":
    main()
