#!/usr/bin/env python3
"""Runs the demo's trigger tests on a real model under llama.cpp, with the demo's vague description and its mended one.

docs/agents.md says how to get the server and the model.
"""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.cli import Row, parser, positive, print_table
from harness.provider import Json

SKILL = "meeting-minutes"
VAGUE = "description: Helps with documents."
TEMPLATE = Path(__file__).resolve().parent.parent / "examples/local-model/template.jinja"
START_SECONDS = 120


@contextmanager
def llama_server(program: str, model: Path) -> Iterator[str]:
    """Serves the model on loopback, and gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    flags = ["--ctx-size", "4096", "--parallel", "1", "--temp", "0", "--jinja", "--chat-template-file", str(TEMPLATE)]
    command = [program, "--model", str(model), "--host", "127.0.0.1", "--port", str(port), *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            wait_until_ready(server, url)
            yield url
        finally:
            server.terminate()


def wait_until_ready(server: subprocess.Popen[bytes], url: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            urllib.request.urlopen(f"{url}/health").close()
            return
        except OSError:
            time.sleep(0.5)
    raise RuntimeError(f"the server did not start; to see why, run {server.args!r}")


def rate(metrics: Json, name: str) -> str:
    metric = metrics[name]
    if metric["value"] is None:
        return "not measured"
    return f"{metric['value']:.0%} ({100 * metric['low']:.0f}–{100 * metric['high']:.0f})"


def rows(binary: str, url: str, repeats: int) -> Iterator[Row]:
    yield "Description", "Fires when it should", "Quiet when it should", "Trials measured", "Seconds a trial"
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "OPENAI_BASE_URL": url}
        project = Path(home, "demo")
        subprocess.run([binary, "demo", project], env=env, capture_output=True, check=True)
        skill_file = project / SKILL / "SKILL.md"
        mended = skill_file.read_text()
        vague = re.sub(r"^description: .*$", VAGUE, mended, count=1, flags=re.MULTILINE)
        run = [binary, "run", SKILL, "--only", "triggers", "--agent", "builtin", "--model", "openai/local", "--json"]
        run += ["--repeats", str(repeats), "--window", "1", "-j", "1", "--fresh"]
        for label, text in (("vague", vague), ("mended", mended)):
            skill_file.write_text(text)
            started = time.monotonic()
            ended = subprocess.run(run, cwd=project, env=env, capture_output=True, text=True, check=False)
            seconds = time.monotonic() - started
            document = json.loads(ended.stdout)
            if document["verdict"] == "invalid":
                raise RuntimeError(f"the run was refused: {document['problems']}")
            metrics, trials = document["suites"][0]["metrics"], document["trials"]
            started_trials = trials["planned"] - trials["skipped"]
            measured = f"{trials['measured']} of {trials['planned']}"
            rates = rate(metrics, "recall.yes"), rate(metrics, "recall.no")
            yield label, *rates, measured, f"{seconds / started_trials:.0f}"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("model", type=Path, help="a GGUF file")
    options.add_argument("--server", default="llama-server", help="llama.cpp's server program")
    options.add_argument("--repeats", type=positive, default=1)
    given = options.parse_args()
    with llama_server(given.server, given.model) as url:
        print_table(rows(given.binary, url, given.repeats))


if __name__ == "__main__":
    main()
