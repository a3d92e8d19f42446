#!/usr/bin/env python3
"""Measures `audit` on a large library whose skills all have stored results."""

import time
from collections.abc import Iterator

from harness.cli import Row, parser, positive, print_table
from harness.project import Project, throwaway_project
from library import write_library

TRIES = 5
TASKS = 3


def write_tasks(project: Project, skills: int) -> None:
    check = {"type": "file_exists", "path": "letter.md"}
    tasks = [{"id": row, "prompt": f"Write letter {row}.", "assertions": [check]} for row in range(TASKS)]
    for number in range(skills):
        project.write(f"library/skill-{number}/evals/evals.json", {"evals": tasks})


def rows(binary: str, skills: int) -> Iterator[Row]:
    yield (f"In a library of {skills} skills", "Wall time", "Against `list`", "Memory")
    with throwaway_project() as project:
        write_library(project, skills)
        write_tasks(project, skills)
        flags = ["--agent", "builtin", "--isolation", "none", "--allow-tools", "Bash", "--user", "none"]
        size = ["--repeats", "1", "--max-trials", str(skills * 100)]
        project.run([binary, "audit", "library", "--run", "--no-rehearsal", *flags, *size])
        audit = ["audit", "library", "--no-rehearsal"]
        base = None
        for command in (["list", "library"], audit, [*audit, "--format", "html"]):
            tries = []
            for _ in range(TRIES):
                start = time.monotonic()
                usage = project.run([binary, *command])
                tries.append((time.monotonic() - start, usage.megabytes))
            seconds, megabytes = sorted(tries)[TRIES // 2]
            base = base or seconds
            yield (f"`{' '.join(command)}`", f"{seconds:.2f} s", f"{seconds / base:.1f}×", f"{megabytes:.0f} MB")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--skills", type=positive, default=500)
    arguments = options.parse_args()
    print_table(rows(arguments.binary, arguments.skills))


if __name__ == "__main__":
    main()
