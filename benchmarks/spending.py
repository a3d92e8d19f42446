#!/usr/bin/env python3
"""Requests, CPU and memory of a run, beside other tools. docs/cost.md gives the method."""

import shutil
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harness.cli import Row, parser, positive, print_table
from harness.measure import Usage
from harness.project import JOBS, TOOLS, Project, project
from harness.provider import prompt

BROKEN, HEALTHY = 0.3, 0.955
VERDICTS = (0, 1)


@dataclass(frozen=True)
class Settings:
    binary: str
    rows: int
    seeds: int
    seeds_agent: str


def bare_claude(place: Project) -> list[str]:
    place.write("prompts.txt", "".join(prompt(row) + "\n" for row in range(place.rows)))
    each_line = ["xargs", "--arg-file=prompts.txt", "--delimiter=\\n", "--max-args=1", f"--max-procs={JOBS}"]
    flags = ["--plugin-dir", place.plugin, "--allowedTools", ",".join(TOOLS), "--permission-mode", "acceptEdits"]
    return [*each_line, "claude", *flags, "-p"]


def plugin_eval(place: Project) -> list[str]:
    place.write_plugin_evals()
    flags = ["--runs", "1", "--ablation", "none", "--trust-plugin", "--no-publish", "--allow-tools", "Bash", "Write"]
    return ["claude", "plugin", "eval", place.plugin, "-j", JOBS, *flags]


def coder_eval(place: Project, **on_check: object) -> list[str]:
    return ["coder-eval", "run", place.write_task(**on_check), "-j", JOBS]


def skilltrial(settings: Settings, place: Project, *flags: str) -> list[str]:
    return [settings.binary, "run", place.write_task(), "-j", JOBS, *flags]


def run_whole(place: Project, command: list[str]) -> Usage:
    """A tool that skipped rows, or never offered the skill, would look cheap."""
    usage = place.run(command, VERDICTS)
    if (len(place.provider.rows_asked), len(place.provider.rows_fired)) != (place.rows, place.provider.firing):
        raise RuntimeError(f"{command[0]} did not run every row with the skill:\n{usage.output}")
    return usage


def tools(settings: Settings) -> Iterator[Row]:
    yield "Full run", "Requests", "CPU, s", "Against bare", "Own memory, MB"
    contenders: list[tuple[str, str, Callable[[Project], list[str]]]] = [
        ("bare `claude -p`", "claude", bare_claude),
        ("skilltrial", "claude", lambda place: skilltrial(settings, place)),
        ("`claude plugin eval`", "claude", plugin_eval),
        ("Coder Eval", "coder-eval", coder_eval),
        ("Coder Eval with `stop_early`", "coder-eval", lambda place: coder_eval(place, stop_early={"on_pass": "stop"})),
    ]
    bare = None
    for name, program, command in contenders:
        if not shutil.which(program):
            yield name, f"skipped: no `{program}` on PATH", "", "", ""
            continue
        with project(settings.rows, HEALTHY) as place:
            usage = run_whole(place, command(place))
            bare = usage.cpu_seconds if command is bare_claude else bare
            ratio = f"{usage.cpu_seconds / bare:.2f}×" if bare else ""
            memory = "" if command is bare_claude else f"{usage.megabytes:.0f}"
            yield name, str(place.provider.requests), f"{usage.cpu_seconds:.1f}", ratio, memory
            if name == "skilltrial":
                before = place.provider.requests
                place.write_skill("Name the invoice, the amount and the date.")
                usage = place.run(command(place), VERDICTS)
                requests = str(place.provider.requests - before)
                yield "skilltrial, after editing the skill's body", requests, f"{usage.cpu_seconds:.1f}", "", ""


def deciding(settings: Settings) -> Iterator[Row]:
    yield "`--until-decided`", "Requests, full run", "Mean", "Range", "Mean trials", "Verdicts that differ"
    agent = ("--agent", settings.seeds_agent)
    for name, recall in (("broken skill", BROKEN), ("healthy skill", HEALTHY)):
        with project(settings.rows, recall) as place:
            verdict = run_whole(place, skilltrial(settings, place, *agent)).exit_code
            full = str(place.provider.requests)
        requests, trials, differing = [], [], 0
        for seed in range(1, settings.seeds + 1):
            with project(settings.rows, recall) as place:
                command = skilltrial(settings, place, *agent, "--until-decided", "--seed", str(seed))
                differing += place.run(command, VERDICTS).exit_code != verdict
                requests.append(place.provider.requests)
                trials.append(len(place.provider.rows_asked))
        mean_requests, mean_trials = (f"{statistics.mean(counts):.1f}" for counts in (requests, trials))
        span = f"{min(requests)} to {max(requests)}"
        yield name, full, mean_requests, span, mean_trials, f"{differing} of {settings.seeds}"


def start_up(settings: Settings) -> Iterator[Row]:
    yield "`--help`", "CPU, ms"
    for name, program, times in (("skilltrial", settings.binary, 21), ("Coder Eval", "coder-eval", 3)):
        if shutil.which(program):
            with project() as place:
                seconds = statistics.median(place.run([program, "--help"]).cpu_seconds for _ in range(times))
            yield name, f"{seconds * 1000:.1f}"


def memory(settings: Settings) -> Iterator[Row]:
    yield "Trials on the builtin agent", "Own memory, MB", "CPU, s"
    for trials in (settings.rows, settings.rows * 100):
        with project(trials, HEALTHY) as place:
            usage = run_whole(place, skilltrial(settings, place, "--agent", "builtin", "--max-trials", str(trials)))
        yield f"{trials:,}", f"{usage.megabytes:.0f}", f"{usage.cpu_seconds:.1f}"


TABLES = {"tools": tools, "deciding": deciding, "start-up": start_up, "memory": memory}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES), help="the tables to measure")
    options.add_argument("--rows", type=positive, default=200, help="the size of the suite")
    options.add_argument("--seeds", type=positive, default=30, help="how many orders --until-decided is tried on")
    options.add_argument("--seeds-agent", default="builtin", help="the agent for those runs")
    given = options.parse_args()
    for table in given.only:
        print_table(TABLES[table](Settings(given.binary, given.rows, given.seeds, given.seeds_agent)))


if __name__ == "__main__":
    main()
