#!/usr/bin/env python3
"""Requests, CPU and memory of a run, beside other tools. docs/measurements.md gives the method."""

import shutil
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

from harness.cli import Row, parser, positive, print_table
from harness.measure import Usage
from harness.project import JOBS, TOOLS, Project, throwaway_project
from harness.provider import prompt

# The recall of the scripted skill.
BROKEN = 0.3
HEALTHY = 0.955
# The exit codes of a run that was measured.
VERDICTS = (0, 1)
BARE = "bare `claude -p`"
OURS = "skilltrial"


@dataclass(frozen=True)
class Settings:
    binary: str
    rows: int
    seeds: int
    seeds_agent: str


def bare_claude(_: Settings, project: Project) -> list[str]:
    project.write("prompts.txt", "".join(prompt(row) + "\n" for row in range(project.rows)))
    each_line = ["xargs", "--arg-file=prompts.txt", "--delimiter=\\n", "--max-args=1", f"--max-procs={JOBS}"]
    flags = ["--plugin-dir", project.plugin, "--allowedTools", ",".join(TOOLS), "--permission-mode", "acceptEdits"]
    return [*each_line, "claude", *flags, "-p"]


def plugin_eval(_: Settings, project: Project) -> list[str]:
    project.write_plugin_evals()
    flags = ["--runs", "1", "--ablation", "none", "--trust-plugin", "--no-publish", "--allow-tools", "Bash", "Write"]
    return ["claude", "plugin", "eval", project.plugin, "-j", JOBS, *flags]


def coder_eval(_: Settings, project: Project, **on_check: object) -> list[str]:
    return ["coder-eval", "run", project.write_task(**on_check), "-j", JOBS]


def skilltrial(settings: Settings, project: Project, *flags: str) -> list[str]:
    return [settings.binary, "run", project.write_task(), "-j", JOBS, *flags]


def run_whole(project: Project, command: list[str]) -> Usage:
    """Runs a tool and checks that it did all the work, since one that skipped rows or the skill would look cheap."""
    usage = project.run(command, VERDICTS)
    provider = project.provider
    if len(provider.rows_asked) != project.rows or len(provider.rows_fired) != provider.firing:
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
    with throwaway_project(settings.rows, HEALTHY) as project:
        usage = run_whole(project, command(settings, project))
        first = project.provider.requests
        runs = [(name, first, usage)]
        if name == OURS:
            project.write_skill("Name the invoice, the amount and the date.")
            usage = project.run(command(settings, project), VERDICTS)
            runs.append((f"{OURS}, after editing the skill's body", project.provider.requests - first, usage))
        return runs


def tools(settings: Settings) -> Iterator[Row]:
    """Measures the tools side by side. They all run at once, since CPU time depends on how busy the machine is."""
    if not shutil.which("claude"):
        raise SystemExit("comparing tools needs `claude` on PATH")
    yield "Full run", "Requests", "CPU, s", "Against bare", "Own memory, MB"
    present = [name for name, (program, _) in TOOLS_COMPARED.items() if shutil.which(program)]
    with ProcessPoolExecutor(len(present)) as pool:
        runs = [run for of_tool in pool.map(partial(run_tool, settings), present) for run in of_tool]
    bare_seconds = runs[0][2].cpu_seconds
    for name, requests, usage in runs:
        ratio = usage.cpu_seconds / bare_seconds
        memory = "" if name == BARE else f"{usage.megabytes:.0f}"
        yield name, str(requests), f"{usage.cpu_seconds:.1f}", f"{ratio:.2f}×", memory
    for name, (program, _) in TOOLS_COMPARED.items():
        if name not in present:
            yield name, f"skipped: no `{program}` on PATH", "", "", ""


def deciding(settings: Settings) -> Iterator[Row]:
    yield "`--until-decided`", "Requests, full run", "Mean", "Range", "Mean trials", "Verdicts that differ"
    agent = ("--agent", settings.seeds_agent)
    for name, recall in (("broken skill", BROKEN), ("healthy skill", HEALTHY)):
        with throwaway_project(settings.rows, recall) as project:
            verdict = run_whole(project, skilltrial(settings, project, *agent)).exit_code
            full = str(project.provider.requests)
        requests = []
        trials = []
        differing = 0
        for seed in range(1, settings.seeds + 1):
            with throwaway_project(settings.rows, recall) as project:
                command = skilltrial(settings, project, *agent, "--until-decided", "--seed", str(seed))
                differing += project.run(command, VERDICTS).exit_code != verdict
                requests.append(project.provider.requests)
                trials.append(len(project.provider.rows_asked))
        mean_requests, mean_trials = (f"{statistics.mean(counts):.1f}" for counts in (requests, trials))
        span = f"{min(requests)} to {max(requests)}"
        yield name, full, mean_requests, span, mean_trials, f"{differing} of {settings.seeds}"


def start_up(settings: Settings) -> Iterator[Row]:
    yield "`--help`", "CPU, ms"
    for name, program, times in (("skilltrial", settings.binary, 21), ("Coder Eval", "coder-eval", 3)):
        if shutil.which(program):
            with throwaway_project() as project:
                seconds = statistics.median(project.run([program, "--help"]).cpu_seconds for _ in range(times))
            yield name, f"{seconds * 1000:.1f}"


def memory(settings: Settings) -> Iterator[Row]:
    yield "Trials on the builtin agent", "Own memory, MB", "CPU, s"
    for trials in (settings.rows, settings.rows * 100):
        with throwaway_project(trials, HEALTHY) as project:
            usage = run_whole(project, skilltrial(settings, project, "--agent", "builtin", "--max-trials", str(trials)))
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
