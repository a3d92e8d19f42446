"""Reads skilltrial's `--json` document: annotations, and a page for a command that stored no run."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import runner

Document = dict[str, Any]
LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
# GitHub shows no more of each level from one step.
MOST_ANNOTATIONS = 10

LISTED = {"in_full": "listed in full", "in_part": "listed in part", "name_only": "listed by name", "absent": "absent"}


def unset_variable(document: Document) -> str | None:
    """The variable that the tasks' plugin paths lack, if they lack exactly one."""
    messages = [problem["message"] for problem in document["problems"] if problem["code"] == "unset-variable"]
    names: set[str] = {name for message in messages for name in re.findall(r"variable `(\w+)`", message)}
    return names.pop() if len(names) == 1 else None


def annotate(document: Document, cwd: Path, workspace: Path) -> None:
    shown = dict.fromkeys(LEVELS.values(), 0)
    for level, title, message, place in [*of_suites(document), *of_problems(document)]:
        shown[level] += 1
        if shown[level] > MOST_ANNOTATIONS:
            continue
        properties = {"title": title}
        if place.get("file") and (file := (cwd / place["file"]).resolve()).is_relative_to(workspace):
            properties["file"] = str(file.relative_to(workspace))
            if place.get("line"):
                properties["line"] = str(place["line"])
        runner.command(level, message, **properties)


def of_problems(document: Document) -> Iterator[tuple[str, str, str, Document]]:
    for problem in document["problems"]:
        if problem["severity"] != "note":
            message = "\n".join(filter(None, [problem["message"], problem.get("remedy")]))
            yield LEVELS[problem["severity"]], problem["code"], message, problem


def of_suites(document: Document) -> Iterator[tuple[str, str, str, Document]]:
    """Each case that missed. It is an error where its suite failed the run, and else a notice."""
    if not document.get("run") or document.get("shard"):
        return
    overall = document["overall_gate"] or {}
    regressed = {(it["suite"], it["arm"]) for it in document["comparisons"] if it["gate"] == "fail"}
    for pool in document["pools"]:
        if pool["comparison"] and pool["comparison"]["gate"] == "fail":
            regressed |= {(suite, pool["comparison"]["arm"]) for suite in pool["suites"]}
    for suite in document["suites"]:
        if suite["role"] != "candidate":
            continue
        statuses = [gate.get("status") for gate in [*suite["gates"], overall]]
        level = "error" if "fail" in statuses or (suite["id"], suite["arm"]) in regressed else "notice"
        for case in suite["cases"]:
            if case["failures"]:
                title = f"{suite['id']}: {case['id']} passed {case['passed']} of {case['measured']} ({suite['arm']})"
                yield level, title, "\n".join(map(explain, case["failures"])), case["source"]


def explain(failure: Document) -> str:
    evidence = [text[:300] for text in failure["evidence"][:1]]
    return ": ".join([failure["check"] or "The trial was forfeited", *evidence])


def describe(problem: Document) -> str:
    place = ":".join(str(part) for part in (problem.get("file"), problem.get("line")) if part)
    where = f" in {place}" if place else ""
    remedy = f" → {problem['remedy']}" if problem.get("remedy") else ""
    return f"{problem['severity']}{where} ({problem['code']}): {problem['message']}{remedy}"


def markdown(command: str, code: int, document: Document) -> str:
    if code != 0:
        outcome = "errors were found, and nothing was spent"
    elif command == "run":
        outcome = "nothing to test"
    else:
        outcome = "no errors"
    lines = [f"# skilltrial {command}: {outcome}", ""]
    for rehearsal in document.get("rehearsals", []):
        offers = ", ".join(f"{offer['skill']} is {LISTED[offer['listed']]}" for offer in rehearsal["offers"])
        lines.append(item(f"Rehearsed {rehearsal['arm']} on {rehearsal['agent']}: {offers}"))
    return "\n".join(lines + [item(describe(problem)) for problem in document["problems"]]) + "\n"


def assumptions(document: Document) -> str:
    """What the action decided by itself, which the stored run does not know."""
    notes = [problem["message"] for problem in document["problems"] if problem["code"] == "plugin-assumed"]
    return "".join(f"\n{item(note)}\n" for note in notes)


def item(text: str) -> str:
    """A list item in which nothing can become markup or an @-mention."""
    escaped = re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", " ".join(text.split()))
    return "- " + escaped.replace("@", "@&#8288;")
