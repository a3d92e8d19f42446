"""How a step talks to the GitHub Actions runner: inputs, outputs and workflow commands."""

import os
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

BAD_INPUT = 2


class Refusal(Exception):
    """Ends the step with this message."""


def main(step: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(step())
    except (Refusal, OSError) as error:
        command("error", str(error), title="skilltrial")
        sys.exit(BAD_INPUT)


def given(name: str) -> str:
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def given_lines(name: str) -> list[str]:
    """Without blank lines and comments."""
    lines = (line.strip() for line in given(name).split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def command(name: str, message: str, **properties: str) -> None:
    def escape(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    pairs = (f"{key}={escape(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items())
    print(f"::{name} {','.join(pairs)}".rstrip() + f"::{escape(message)}", flush=True)


@contextmanager
def commands_stopped() -> Iterator[None]:
    """What is printed meanwhile may hold an agent's text, which the runner must not obey."""
    token = secrets.token_hex(16)
    command("stop-commands", token)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)


def append(variable: str, text: str) -> None:
    """Adds to one of the files that the runner names, such as GITHUB_PATH."""
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text + "\n")


def output(name: str, value: object) -> None:
    delimiter = secrets.token_hex(16)
    append("GITHUB_OUTPUT", f"{name}<<{delimiter}\n{value}\n{delimiter}")


def within(markdown: str, most_bytes: int) -> str:
    """GitHub drops a summary or comment that is too long, so it is cut at a line."""
    if len(markdown.encode()) <= most_bytes:
        return markdown
    start = markdown.encode()[:most_bytes].decode(errors="ignore")
    return start.rpartition("\n")[0] + "\n\n… The rest is in the HTML report.\n"
