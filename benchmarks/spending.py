#!/usr/bin/env python3
"""Requests, CPU and memory of a run, beside other tools. docs/cost.md gives the method."""

import shutil
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

from harness.cli import Row, parser, positive, print_table
from harness.measure import Usage
from harness.project import JOBS, TOOLS, Project, project
from harness.provider import prompt

BROKEN, HEALTHY = 0.3, 0.955
VERDICTS = (0, 1)
BARE, OURS = "bare `claude -p`", "skilltrial"


@dataclass(frozen=True)
class Settings:
    binary: str
    rows: int
    seeds: int
    seeds_agent: str


def bare_claude(_: Settings, place: Project) -> list[str]:
    place.write("prompts.txt", "".join(prompt(row) + "\n" for row in range(place.rows)))
    each_line = ["xargs", "--arg-file=prompts.txt", "--delimiter=\\n", "--max-args=1", f"--max-procs={JOBS}"]
    flags = ["--plugin-dir", place.plugin, "--allowedTools", ",".join(TOOLS), "--permission-mode", "acceptEdits"]
    return [*each_line, "claude", *flags, "-p"]


def plugin_eval(_: Settings, place: Project) -> list[str]:
    place.write_plugin_evals()
    flags = ["--runs", "1", "--ablation", "none", "--trust-plugin", "--no-publish", "--allow-tools", "Bash", "Write"]
    return ["claude", "plugin", "eval", place.plugin, "-j", JOBS, *flags]


def coder_eval(_: Settings, place: Project, **on_check: object) -> list[str]:
    return ["coder-eval", "run", place.write_task(**on_check), "-j", JOBS]


def skilltrial(settings: Settings, place: Project, *flags: str) -> list[str]:
    return [settings.binary, "run", place.write_task(), "-j", JOBS, *flags]


def run_whole(place: Project, command: list[str]) -> Usage:
    """A tool that skipped rows, or never offered the skill, would look cheap."""
    usage = place.run(command, VERDICTS)
    if (len(place.provider.rows_asked), len(place.provider.rows_fired)) != (place.rows, place.provider.firing):
        raise RuntimeError(f"{command[0]} did not run every row with the skill:\n{usage.output}")
    return usage


# Each tool's name, the program that it needs, and its command.
TOOLS_COMPARED: dict[str, tuple[str, Callable[[Settings, Project], list[str]]]] = {
    BARE: ("claude", bare_claude),
    OURS: ("claude", skilltrial),
    "`claude plugin eval`": ("claude", plugin_eval),
    "Coder Eval": ("coder-eval", coder_eval),
    "Coder Eval with `stop_early`": ("coder-eval", partial(coder_eval, stop_early={"on_pass": "stop"})),
}


def run_tool(settings: Settings, name: str) -> list[tuple[str, int, Usage]]:
    """The name, requests and usage of the full run, and for skilltrial of a second one."""
    _, command = TOOLS_COMPARED[name]
    with project(settings.rows, HEALTHY) as place:
        usage = run_whole(place, command(settings, place))
        first = place.provider.requests
        runs = [(name, first, usage)]
        if name == OURS:
            place.write_skill("Name the invoice, the amount and the date.")
            usage = place.run(command(settings, place), VERDICTS)
            runs.append((f"{OURS}, after editing the skill's body", place.provider.requests - first, usage))
        return runs


def tools(settings: Settings) -> Iterator[Row]:
    """All run at once, since CPU time depends on how busy the machine is."""
    if not shutil.which("claude"):
        raise SystemExit("comparing tools needs `claude` on PATH")
    yield "Full run", "Requests", "CPU, s", "Against bare", "Own memory, MB"
    present = [name for name, (program, _) in TOOLS_COMPARED.items() if shutil.which(program)]
    with ProcessPoolExecutor(len(present)) as pool:
        runs = [run for of_tool in pool.map(partial(run_tool, settings), present) for run in of_tool]
    bare_seconds = runs[0][2].cpu_seconds
    for name, requests, usage in runs:
        ratio, memory = usage.cpu_seconds / bare_seconds, "" if name == BARE else f"{usage.megabytes:.0f}"
        yield name, str(requests), f"{usage.cpu_seconds:.1f}", f"{ratio:.2f}×", memory
    for name, (program, _) in TOOLS_COMPARED.items():
        if name not in present:
            yield name, f"skipped: no `{program}` on PATH", "", "", ""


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
