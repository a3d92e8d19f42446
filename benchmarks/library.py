#!/usr/bin/env python3
"""Measures `plan` for one skill in a large library, and for every skill of it."""

from collections.abc import Iterator

from harness.cli import Row, parser, positive, print_table
from harness.project import Project, throwaway_project

TRIES = 5
DESCRIPTION = "Prepares the documents of department {number}. Use when someone there asks for a letter or a form. " * 4


def write_library(project: Project, skills: int) -> None:
    for number in range(skills):
        folder = f"library/skill-{number}"
        frontmatter = f"name: skill-{number}\ndescription: {DESCRIPTION.format(number=number)}"
        project.write(f"{folder}/SKILL.md", f"---\n{frontmatter}\n---\n" + "Follow the house style.\n" * 200)
        project.write(f"{folder}/references/style.md", "Keep sentences short.\n" * 200)
        cases = [{"query": f"Request {row} for desk {number}", "should_trigger": row < 10} for row in range(20)]
        project.write(f"{folder}/evals/triggers.json", {"queries": cases})


def rows(binary: str, skills: int) -> Iterator[Row]:
    yield (f"`plan` in a library of {skills} skills", "CPU", "Memory")
    with throwaway_project() as project:
        write_library(project, skills)
        for label, path in [("one skill under test", "library/skill-0"), ("all under test", "library")]:
            # With no agent on PATH, `plan` does all but the rehearsal.
            command = ["env", "PATH=/nowhere", binary, "plan", path, "--library", "library", "--agent", "claude-code"]
            tries = sorted((project.run(command) for _ in range(TRIES)), key=lambda usage: usage.cpu_seconds)
            median = tries[TRIES // 2]
            yield (label, f"{median.cpu_seconds:.2f} s", f"{median.megabytes:.0f} MB")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--skills", type=positive, default=500)
    arguments = options.parse_args()
    print_table(rows(arguments.binary, arguments.skills))


if __name__ == "__main__":
    main()
