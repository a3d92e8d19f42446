#!/usr/bin/env python3
"""How long the workbench takes over each page, with 200 skills and a run of 20,000 trials.

The plan and the first trials are a real run of the keyword model, and the other trials are copies of those.
They are spread over all the skills, or all belong to one.
"""

import itertools
import json
import os
import random
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from harness.cli import Row, parser, positive, print_table
from harness.provider import Json

REPEATS = 5
VISITS = 10
SYLLABLES = ["ba", "ko", "ri", "mu", "ten", "sol", "vi", "dar", "ne", "lo", "pha", "gru"]
PAGES = {
    "skills": "/",
    "a skill": "/skill?path=skills/skill-000",
    "runs": "/runs",
    "the run": "/runs/latest",
    "a suite": "/runs/latest/suite?suite=0",
    "a trial": "/runs/latest/trial?suite=0&case=0&repeat=0",
}


@dataclass
class Server:
    pid: int
    port: int
    token: str

    def visit(self, path: str) -> tuple[float, int]:
        """Milliseconds until the last byte, and the page's size."""
        started = time.perf_counter()
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", path, headers={"Authorization": f"Bearer {self.token}"})
        response = connection.getresponse()
        size = len(response.read())
        if response.status != 200:
            raise RuntimeError(f"{path} gave {response.status}")
        return (time.perf_counter() - started) * 1000, size

    def cpu_milliseconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")


def write_project(root: Path, requests_by_skill: list[int]) -> None:
    draw = random.Random(1)

    def words(count: int) -> list[str]:
        return ["".join(draw.choices(SYLLABLES, k=3)) for _ in range(count)]

    for number, requests in enumerate(requests_by_skill):
        folder = root / f"skills/skill-{number:03}"
        topic = words(12)
        (folder / "evals").mkdir(parents=True)
        body = "\n".join(" ".join(words(12)) for _ in range(60))
        (folder / "SKILL.md").write_text(
            f"---\nname: {folder.name}\ndescription: Use for {' '.join(topic)}.\n---\n{body}\n"
        )
        cases = [
            {"query": " ".join(words(9) + draw.sample(topic, 3 if row % 2 else 0)), "should_trigger": row % 2 == 1}
            for row in range(requests)
        ]
        if cases:
            (folder / "evals/triggers.json").write_text(json.dumps(cases, indent=2))


def command(binary: str, arguments: list[str], root: Path, env: dict[str, str]) -> Json:
    output = subprocess.run([binary, *arguments, "--json"], cwd=root, env=env, capture_output=True, check=False)
    document: Json = json.loads(output.stdout)
    return document


def fill_run(folder: Path) -> None:
    """Gives every planned trial a copy of the stored one with the same label. One in seven fails."""
    stored = {int(file.parent.parent.name) % 2: file.read_text() for file in folder.glob("*/*/*/*/task.json")}
    run = json.loads((folder / "run.json").read_text())
    draw = random.Random(1)
    for suite in run["manifest"]["suites"]:
        for case, repeat in itertools.product(suite["cases"], range(REPEATS)):
            trial = json.loads(stored[int(case["id"]) % 2].replace("skill-000", suite["skill"]))
            key = trial["result"]["key"]
            outcome = trial["result"]["grades"][0]["outcome"]
            key |= {"case": case["id"], "repeat": repeat}
            if draw.random() < 1 / 7:
                outcome |= {"score": 0, "observed_label": "yes" if outcome["observed_label"] == "no" else "no"}
            trial_folder = folder / key["arm"] / suite["id"].replace("/", "-") / case["id"] / f"{repeat:02}"
            trial_folder.mkdir(parents=True, exist_ok=True)
            (trial_folder / "task.json").write_text(json.dumps(trial, indent=2))
    run["manifest"]["stopped"] = None
    (folder / "run.json").write_text(json.dumps(run, indent=2))


@contextmanager
def serving(binary: str, root: Path, env: dict[str, str]) -> Iterator[Server]:
    with subprocess.Popen(
        [binary, "serve", "--port", "0"],
        cwd=root,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            url = urlsplit(next(process.stdout or iter([""])).strip())
            yield Server(process.pid, url.port or 0, url.query.removeprefix("token="))
        finally:
            process.send_signal(signal.SIGINT)


def measure(binary: str, title: str, requests_by_skill: list[int]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        env = {"PATH": os.environ["PATH"], "HOME": folder, "TMPDIR": folder}
        write_project(root, requests_by_skill)
        first_trials = ["--agent", "builtin", "--model", "offline", "--isolation", "none", "--max-trials", "2"]
        command(binary, ["run", *first_trials, "--repeats", str(REPEATS)], root, env)
        fill_run(root / ".skilltrial/runs/latest")
        measured = command(binary, ["report"], root, env)["trials"]["measured"]
        if measured != sum(requests_by_skill) * REPEATS:
            raise RuntimeError(f"the run has only {measured} measured trials")
        yield (f"{measured} trials {title}", "Median ms", "Slowest ms", "Server CPU ms", "kB")
        started = time.perf_counter()
        with serving(binary, root, env) as server:
            until_address = (time.perf_counter() - started) * 1000
            yield ("the start, until the address", f"{until_address:.0f}", "", f"{server.cpu_milliseconds():.0f}", "")
            first, _ = server.visit("/")
            yield ("the first page", f"{first:.0f}", "", "", "")
            for name, path in PAGES.items():
                before = server.cpu_milliseconds()
                visits = [server.visit(path) for _ in range(VISITS)]
                cpu = (server.cpu_milliseconds() - before) / VISITS
                times = [taken for taken, _ in visits]
                yield (
                    name,
                    f"{statistics.median(times):.0f}",
                    f"{max(times):.0f}",
                    f"{cpu:.0f}",
                    f"{visits[0][1] / 1000:.0f}",
                )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--skills", type=positive, default=200)
    arguments.add_argument("--trials", type=positive, default=20_000)
    given = arguments.parse_args()
    requests = max(2, given.trials // REPEATS // given.skills)
    print_table(measure(given.binary, f"over {given.skills} skills", [requests] * given.skills))
    print_table(measure(given.binary, "of one skill", [requests * given.skills] + [0] * (given.skills - 1)))


if __name__ == "__main__":
    main()
