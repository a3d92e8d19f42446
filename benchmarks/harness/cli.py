"""The command line and the output that every benchmark has."""

import argparse
from collections.abc import Iterable
from pathlib import Path

Row = tuple[str, ...]


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser for the argument `binary`, which it gives as a full path. A benchmark may add options of its own."""
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    options.add_argument("binary", type=program, help="a release build of skilltrial")
    return options


def program(path: str) -> str:
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"there is no {path}; build it with `cargo build --release`")
    return str(Path(path).resolve())


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def print_table(rows: Iterable[Row]) -> None:
    """Prints each row as soon as it is measured. The first is the heading."""
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()
