#!/usr/bin/env python3
"""What `lint` reports by default on a folder of repositories: counts by code, and a random sample to judge."""

import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.cli import Row, parser, positive, print_table


@dataclass(frozen=True, order=True)
class Finding:
    repository: str
    file: str
    line: int
    code: str
    severity: str
    message: str
    remedy: str

    def place(self) -> str:
        path = Path(self.repository, self.file)
        return f"{path}:{self.line}" if self.line else str(path)


def lint(binary: str, repository: Path) -> Iterator[Finding]:
    """Lints from the repository's root, with an empty home and environment."""
    with tempfile.TemporaryDirectory() as home:
        run = subprocess.run(
            [binary, "lint", "--json"], cwd=repository, env={"HOME": home}, capture_output=True, text=True, check=False
        )
    if not run.stdout:
        sys.exit(f"lint printed nothing in {repository}: {run.stderr}")
    for problem in json.loads(run.stdout)["problems"]:
        yield Finding(
            repository.name,
            problem["file"] or "",
            problem["line"] or 0,
            problem["code"],
            problem["severity"],
            problem["message"],
            problem["remedy"] or "",
        )


def counts(findings: list[Finding]) -> Iterator[Row]:
    by_code: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        by_code[finding.code, finding.severity].append(finding)
    groups = sorted(by_code.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    yield "Code", "Severity", "Findings", "Repositories"
    for (code, severity), group in [*groups, (("all", ""), findings)]:
        yield code, severity, str(len(group)), str(len({finding.repository for finding in group}))


def sample(findings: list[Finding], size: int, seed: int) -> Iterator[Row]:
    drawn = random.Random(seed).sample(sorted(findings), min(size, len(findings)))
    yield "Number", "Place", "Code", "Severity", "Message", "Remedy"
    for number, finding in enumerate(sorted(drawn), 1):
        yield str(number), finding.place(), finding.code, finding.severity, cell(finding.message), cell(finding.remedy)


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("folder", type=Path, help="a folder with one repository in each subfolder")
    options.add_argument("seed", type=int, help="the same seed draws the same sample")
    options.add_argument("--size", type=positive, default=30, help="how many findings to draw")
    options.add_argument("--without", nargs="+", default=[], metavar="CODE", help="codes to keep out of the sample")
    arguments = options.parse_args()
    repositories = sorted(path for path in arguments.folder.glob("*") if path.is_dir())
    if not repositories:
        options.error(f"there is no repository in {arguments.folder}")
    findings = [finding for repository in repositories for finding in lint(arguments.binary, repository)]
    print_table(counts(findings))
    eligible = [finding for finding in findings if finding.code not in arguments.without]
    print_table(sample(eligible, arguments.size, arguments.seed))


if __name__ == "__main__":
    main()
