"""A throwaway project with one skill, its own home, a dummy key and a scripted provider."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .measure import Usage, measure
from .provider import SKILL, Json, Provider, prompt

JOBS = "4"
TOOLS = ["Skill", "Read", "Write", "Bash"]


@dataclass
class Project:
    root: Path
    provider: Provider
    rows: int

    @property
    def positives(self) -> int:
        return positives_among(self.rows)

    @property
    def plugin(self) -> str:
        return str(self.root / "project/plugin")

    def write(self, name: str, content: str | Json) -> str:
        path = self.root / "project" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    def write_skill(self, body: str) -> None:
        frontmatter = f"name: {SKILL}\ndescription: Drafts reminders. Use when an invoice is overdue."
        self.write(f"plugin/skills/{SKILL}/SKILL.md", f"---\n{frontmatter}\n---\n{body}\n")

    def write_task(self, **on_check: object) -> str:
        """The suite as a Coder Eval task, which skilltrial runs as it is."""
        labels = [SKILL] * self.positives + [""] * (self.rows - self.positives)
        rows = ({"id": f"row-{row}", "prompt": prompt(row), "skill": label} for row, label in enumerate(labels))
        self.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        check = {
            "type": "skill_triggered",
            "description": "The skill fires where it should.",
            "skill_name": SKILL,
            "expected_skill": "${row.skill}",
            "suite_thresholds": {"recall.yes": 0.8, "precision.yes": 0.9, "recall.no": 0.98},
        }
        agent = {"type": "claude-code", "permission_mode": "acceptEdits", "allowed_tools": TOOLS, "setting_sources": []}
        task = {
            "task_id": "activation",
            "description": "When the skill fires.",
            "agent": agent | {"plugins": [{"type": "local", "path": self.plugin}]},
            # Otherwise Coder Eval builds a virtual environment for each row, which costs it far more than the agent.
            "sandbox": {"python": None},
            "initial_prompt": "${row.prompt}",
            "dataset": {"paths": ["rows.jsonl"]},
            "success_criteria": [check | on_check],
        }
        return self.write("task.yaml", task)

    def write_plugin_evals(self) -> None:
        """The same suite for `claude plugin eval`."""
        for row in range(self.rows):
            count = "min: 1" if row < self.positives else "min: 0\nmax: 0"
            self.write(f"plugin/evals/row-{row}/prompt.md", f"---\nallowed_tools: {TOOLS}\n---\n{prompt(row)}\n")
            self.write(f"plugin/evals/row-{row}/graders/fires.md", f"---\ntype: tool_used\ntool: Skill\n{count}\n---\n")

    def run(self, command: Sequence[str], exit_codes: Sequence[int] = (0,)) -> Usage:
        env = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(self.root / "home"),
            "TMPDIR": str(self.root / "tmp"),
            "ANTHROPIC_API_KEY": "sk-ant-benchmark-0000000000000000",
            "ANTHROPIC_BASE_URL": self.provider.url,
            # The provider forwards nothing, so a tool that honours these reaches no other host.
            "HTTPS_PROXY": self.provider.url,
            "NO_PROXY": "127.0.0.1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "TELEMETRY_ENABLED": "false",
        }
        usage = measure(command, self.root / "project", env)
        if usage.exit_code not in exit_codes:
            raise RuntimeError(f"{command[0]} exited {usage.exit_code}:\n{usage.output}")
        return usage


def positives_among(rows: int) -> int:
    return rows * 110 // 200


@contextmanager
def throwaway_project(rows: int = 0, recall: float = 0.955) -> Iterator[Project]:
    """A project whose suite has so many rows. Those that fire come first, so the file's order flatters the skill."""
    with tempfile.TemporaryDirectory() as root, Provider(round(positives_among(rows) * recall)) as provider:
        for folder in ("home", "tmp"):
            Path(root, folder).mkdir()
        project = Project(Path(root), provider, rows)
        project.write("plugin/.claude-plugin/plugin.json", {"name": "accounts", "version": "1.0.0"})
        project.write_skill("Name the invoice and the amount.")
        try:
            yield project
        finally:
            provider.shutdown()
