#!/usr/bin/env python3
"""Whether a trial gives the model what an ordinary install does: the listing, the body, and the files that it names.

It needs Claude Code, bubblewrap and git. The skills' hooks and inline commands run, in bubblewrap.
It exits 1 if it finds a difference that skilltrial does not warn of.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.cli import parser, print_table
from harness.provider import Json, Provider

PROMPT = "Compare this install."
BODY_START = "Base directory for this skill: "
LIKE_A_PATH = re.compile(r"(?:\.\./)*[\w.-]+(?:/[\w.-]+)*\.\w+")
SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SECONDS = 180


@dataclass
class Seen:
    """What the model was given of one skill."""

    listing: str | None = None
    body: str | None = None
    checksums: dict[str, str] = field(default_factory=dict)


class Inspector(Provider):
    """Loads the skill, and then takes the checksum of each file that the skill names."""

    def __init__(self, skill: Path) -> None:
        super().__init__(0)
        names = "|".join(re.escape(name) for name in names_of(skill))
        self.listed = re.compile(rf"^- ((?:[\w.-]+:)?(?:{names}))(?: \(.*?\))?(?::.*)?$", re.MULTILINE)
        self.files = files_named_by(skill)
        self.seen = Seen()

    def next_block(self, raw: bytes, request: Json) -> Json:
        texts = list(texts_in(request["messages"]))
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        is_main = any(PROMPT in text for text in texts)
        body = next((text for text in texts if text.startswith(BODY_START)), None)
        folder = body.splitlines()[0].removeprefix(BODY_START) if body else ""
        if body:
            self.seen.body = without_places(body, folder)
        if is_main and turn == 0 and (entry := self.listed.search("\n".join(texts))):
            self.seen.listing = entry[0]
            return call(turn, "Skill", skill=entry[1])
        if is_main and turn == 1 and body and self.files:
            return call(turn, "Bash", command=f"cd {shlex.quote(folder)} && cksum -- {shlex.join(self.files)}; true")
        if is_main and turn == 2:
            sums = re.findall(r"^(\d+ \d+) (.+)$", "\n".join(texts_in(request["messages"][-2:])), re.MULTILINE)
            self.seen.checksums = {name: checksum for checksum, name in sums}
        return {"type": "text", "text": "Done."}


def call(turn: int, tool: str, **arguments: str) -> Json:
    return {"type": "tool_use", "id": f"toolu_{turn}", "name": tool, "input": arguments}


def texts_in(content: str | list[Json]) -> Iterator[str]:
    if isinstance(content, str):
        yield content
        return
    for part in content:
        yield from texts_in(part.get("text") or part.get("content") or [])


def without_places(body: str, folder: str) -> str:
    """The body without what must differ between two installs: their paths and the session's id."""
    body = body.replace(folder, "SKILL_DIR")
    body = body.replace(folder.rpartition("/skills/")[0] or folder, "PLUGIN_ROOT")
    return SESSION_ID.sub("SESSION_ID", re.sub(r"[\w./-]*/workspace\b", "PROJECT_DIR", body))


def names_of(skill: Path) -> set[str]:
    text = (skill / "SKILL.md").read_text(errors="replace")
    return {skill.name, *re.findall(r"^name: *[\"']?(.+?)[\"']?\s*$", text, re.MULTILINE)[:1]}


def files_named_by(skill: Path) -> list[str]:
    text = (skill / "SKILL.md").read_text(errors="replace")
    return sorted(name for name in set(LIKE_A_PATH.findall(text)) if len(name) < 200 and (skill / name).is_file())


def environment(root: Path, provider: Provider) -> dict[str, str]:
    for folder in ("home", "tmp", "workspace"):
        (root / folder).mkdir()
    return {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": str(root / "home"),
        "TMPDIR": str(root / "tmp"),
        "ANTHROPIC_API_KEY": "sk-ant-benchmark-0000000000000000",
        "ANTHROPIC_BASE_URL": provider.url,
        "HTTPS_PROXY": provider.url,
        "NO_PROXY": "127.0.0.1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def run(command: list[str], root: Path, env: dict[str, str]) -> str:
    ended = subprocess.run(
        command, cwd=root / "workspace", env=env, input="", capture_output=True, text=True, timeout=SECONDS, check=False
    )
    return ended.stdout


def in_ordinary_install(skill: Path, root: Path, provider: Inspector) -> None:
    """Installs the skill's plugin, or else links the skill into the home folder, and works in a repository."""
    env = environment(root, provider)
    flags = []
    plugin = next((above for above in (skill, *skill.parents) if (above / ".claude-plugin/plugin.json").exists()), None)
    if plugin and (plugin == skill or skill.parent == plugin / "skills"):
        flags = ["--plugin-dir", str(plugin)]
    else:
        (root / "home/.claude/skills").mkdir(parents=True)
        (root / "home/.claude/skills" / skill.name).symlink_to(skill)
    identity = ["-c", "user.name=User", "-c", "user.email=user@example.com"]
    run(["git", "init", "-q", "-b", "main"], root, env)
    run(["git", *identity, "commit", "-q", "--allow-empty", "-m", "Initial commit"], root, env)
    confinement = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", str(root), str(root)]
    run([*confinement, "claude", "-p", PROMPT, *flags, "--allowedTools", "Skill", "Bash"], root, env)


def in_trial(binary: str, skill: Path, root: Path, provider: Inspector) -> list[Json]:
    """Runs one trial, and gives the run's warnings and errors."""
    env = environment(root, provider)
    case = {"prompt": PROMPT, "assertions": [{"type": "command_succeeds", "command": "true"}]}
    (root / "workspace/evals.json").write_text(json.dumps({"evals": [case]}))
    flags = ["--against", "none", "--repeats", "1", "--user", "none", "--isolation", "bubblewrap", "--json"]
    document = json.loads(run([binary, "run", "evals.json", "--skill", str(skill), *flags], root, env))
    return [problem for problem in document["problems"] if problem["severity"] != "note"]


def differences(binary: str, skill: Path) -> Iterator[tuple[str, str | None]]:
    """Each difference, with the code of the problem that tells of it."""
    with tempfile.TemporaryDirectory() as root, Inspector(skill) as installed:
        in_ordinary_install(skill, Path(root), installed)
        installed.shutdown()
    with tempfile.TemporaryDirectory() as root, Inspector(skill) as trial:
        problems = in_trial(binary, skill, Path(root), trial)
        trial.shutdown()
    refusal = next((problem["code"] for problem in problems if problem["severity"] == "error"), None)
    if installed.seen.body is None:
        yield "not compared: it does not load in an ordinary install", "-"
        return
    if installed.seen.listing != trial.seen.listing:
        yield "the listing", refusal
    if installed.seen.body != trial.seen.body:
        yield "the body", refusal or code_naming("did not load", problems)
    for name, checksum in installed.seen.checksums.items():
        if trial.seen.checksums.get(name) != checksum:
            yield name, refusal or code_naming(os.path.normpath(name), problems)


def code_naming(text: str, problems: list[Json]) -> str | None:
    return next((problem["code"] for problem in problems if text in problem["message"]), None)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("folder", type=Path, help="a folder with skills anywhere below it")
    given = options.parse_args()
    folder = given.folder.resolve()
    skills = sorted(file.parent for file in folder.rglob("SKILL.md"))
    unwarned = []

    def rows() -> Iterator[tuple[str, ...]]:
        yield "Skill", "Difference", "Warned of by"
        for skill in skills:
            for difference, code in differences(given.binary, skill):
                if code is None:
                    unwarned.append(skill)
                yield str(skill.relative_to(folder)), difference, code or "**nothing**"

    print_table(rows())
    print(f"{len(skills)} skills, {len(unwarned)} differences that nothing warns of")
    sys.exit(1 if unwarned or not skills else 0)


if __name__ == "__main__":
    main()
