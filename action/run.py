"""Runs skilltrial with the action's inputs, and publishes the result. No shell is involved."""

import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import findings
import runner
from findings import Document
from runner import Refusal

COMMANDS = ("run", "lint", "plan", "merge", "audit")
# These decide which code a process loads.
REFUSED_VARIABLES = re.compile(
    r"PATH|ENV|BASH_ENV|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|ZDOTDIR|LD_.*|DYLD_.*|GCONV_PATH"
    r"|NODE_OPTIONS|NODE_PATH|PYTHON(PATH|HOME|STARTUP)"
)
SECRET_NAME = re.compile(r"(^|_)(KEY|APIKEY|TOKEN|SECRET|PASSWORD|PAT)(_|$)", re.IGNORECASE)
# Whoever can write to the files that these name controls the job's later steps.
RUNNER_FILES = ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY")
MOST_SUMMARY_BYTES = 1_000_000


@dataclass
class Skilltrial:
    cwd: Path
    environment: dict[str, str]

    def call(self, *arguments: str) -> tuple[int, str]:
        """The exit code and stdout. Progress goes straight to the log."""
        with runner.commands_stopped():
            child = subprocess.Popen(
                ["skilltrial", *arguments],
                cwd=self.cwd,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                # The runner reads the two streams apart, so only on stdout is the order certain.
                stderr=1,
            )
            # A cancelled job signals only this process.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda received, _: child.send_signal(received))
            printed = child.communicate()[0].decode(errors="replace")
        return child.returncode, printed

    def document(self, arguments: list[str]) -> tuple[int, Document]:
        code, printed = self.call(*arguments)
        try:
            return code, json.loads(printed)
        except ValueError:
            raise Refusal(f"skilltrial ended with status {code} and printed no result") from None


def step() -> int:
    command = runner.given("command")
    if command not in COMMANDS:
        raise Refusal(f"`command` takes {', '.join(COMMANDS)}, not `{command}`")
    workspace = Path(os.environ["GITHUB_WORKSPACE"]).resolve()
    cwd = (workspace / runner.given("working-directory")).resolve()
    if not cwd.is_dir():
        raise Refusal(f"`working-directory` is no folder: {cwd}")
    tool = Skilltrial(cwd, environment())
    run_dir = cwd / (runner.given("run-dir") or "runs/ci")
    line = arguments(command, run_dir)

    code, document = tool.document(line)
    # Nothing has been spent when a path cannot be read, so starting again is free.
    if (variable := findings.unset_variable(document)) and (plugin := only_plugin(workspace)):
        note = f"{variable} is not set, so the repository's only plugin was used: {plugin.relative_to(workspace)}"
        tool.environment[variable] = str(plugin)
        code, document = tool.document(line)
        document["problems"].append({"severity": "note", "code": "plugin-assumed", "message": note})
        runner.command("notice", note, title="skilltrial")

    findings.annotate(document, cwd, workspace)
    publish(tool, command, code, document, run_dir)
    return code


def words(name: str) -> list[str]:
    try:
        return shlex.split("\n".join(runner.given_lines(name)))
    except ValueError as error:
        raise Refusal(f"`{name}` cannot be split into words: {error}") from None


def arguments(command: str, run_dir: Path) -> list[str]:
    line = [command, "--json"]
    if command in ("run", "merge"):
        line += [f"--run-dir={run_dir}", f"--junit-xml={run_dir / 'junit.xml'}"]
    if command == "audit":
        line += ["--format=markdown", f"--output={audit_page()}"]
    if reference := runner.given("changed-since"):
        if command != "run":
            raise Refusal("`changed-since` goes only with `command: run`")
        line += [f"--changed-since={reference}", "--allow-unchanged"]
    return line + words("tasks") + runner.given_lines("args") + words("extra-args")


def audit_page() -> Path:
    return Path(os.environ["RUNNER_TEMP"], "skilltrial-audit.md")


def environment() -> dict[str, str]:
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith("INPUT_") and name not in RUNNER_FILES
    }
    for number, line in enumerate(runner.given_lines("env"), start=1):
        name, equals, value = line.partition("=")
        # The line may be a piece of a secret, so it is not shown.
        if not equals or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise Refusal(f"entry {number} of `env` is not NAME=VALUE")
        if REFUSED_VARIABLES.fullmatch(name):
            raise Refusal(f"`env` may not set {name}, which decides what code runs")
        if value and SECRET_NAME.search(name):
            runner.command("add-mask", value)
        if value:
            variables[name] = value
        else:
            runner.command("warning", f"{name} is empty and was left out. A fork's pull request gets no secrets")
    return variables


def only_plugin(workspace: Path) -> Path | None:
    plugins = []
    for folder, children, _ in os.walk(workspace):
        # A stored run may hold a plugin that an agent wrote.
        is_run = Path(folder, "run.json").is_file()
        children[:] = [] if is_run else sorted(set(children) - {".git", ".skilltrial", "node_modules", "fixtures"})
        if Path(folder, ".claude-plugin", "plugin.json").is_file():
            plugins.append(Path(folder))
    return plugins[0] if len(plugins) == 1 else None


def publish(tool: Skilltrial, command: str, code: int, document: Document, run_dir: Path) -> None:
    is_shard = bool(document.get("shard"))
    if document.get("run"):
        page = run_dir / "run.md"
        log = tool.call("report", str(run_dir))[1]
        markdown = tool.call("report", str(run_dir), "--format=markdown")[1] + findings.assumptions(document)
        if not is_shard:
            html = run_dir / "report.html"
            tool.call("report", str(run_dir), "--format=html", f"--output={html}")
            runner.output("html-path", html if html.is_file() else "")
        runner.output("run-dir", run_dir)
    else:
        # Not in the run's folder, which must be empty for a later step to use it.
        page = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]), "run.md")
        log = "\n".join(map(findings.describe, document["problems"]))
        if command == "audit" and "skills" in document:
            log = markdown = audit_page().read_text(encoding="utf-8")
        else:
            markdown = findings.markdown(command, code, document)
    with runner.commands_stopped():
        print(log, flush=True)
    page.write_text(markdown, encoding="utf-8")
    runner.append("GITHUB_STEP_SUMMARY", runner.within(markdown, MOST_SUMMARY_BYTES))
    runner.output("run-md-path", page)
    if command in ("run", "merge"):
        runner.output("verdict", document["verdict"])
        runner.output("junit-path", run_dir / "junit.xml")
    if not is_shard:
        # With nothing to say, only an older comment needs replacing.
        runner.output("comment", "post" if document.get("run") or command == "audit" or code != 0 else "update")


if __name__ == "__main__":
    runner.main(step)
