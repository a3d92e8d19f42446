#!/usr/bin/env python3
"""Whether the search of `optimize` finds a gain where there is one, and claims none where there is none.

No model takes part: descriptions come from a mechanical proposer, and a router stands in for the agent's choice.
"""

import hashlib
import json
import random
import re
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.cli import Row, parser, positive, print_table
from harness.project import Project
from harness.provider import SKILL, Json, Provider

VAGUE = "Helps with various things."
BLOCK = re.compile(r"<<<BEGIN (\w+) ([^\n]*)>>>\n(.*?)\n<<<END \1>>>", re.DOTALL)
FEWEST_OF_A_LABEL = 6
BUILTIN = ["--agent", "builtin", "--isolation", "none"]

Request = tuple[str, bool]
Router = Callable[[str, str], bool]


@dataclass(frozen=True)
class Result:
    """The accuracies are on requests that `optimize` was never given."""

    before: float
    after: float
    verdict: str
    trials: int


class ScriptedAuthor(Provider):
    """Proposes descriptions, drafts no requests, and lets `router` choose from the description and the request."""

    def __init__(self, router: Router | None) -> None:
        super().__init__(firing=0)
        self.router = router

    def next_block(self, raw: bytes, request: Json) -> Json:
        asked = text_of(request["messages"][0]["content"])
        tool = request["tools"][-1]
        if tool["name"] == "StructuredOutput":
            wants_candidates = "candidates" in tool["input_schema"]["properties"]
            answer = {"candidates": propose(asked)} if wants_candidates else {"requests": []}
            return {"type": "tool_use", "id": "toolu_1", "name": tool["name"], "input": answer}
        listed = re.search(rf"- {SKILL}: (.*)", text_of(request["system"]))
        if self.router and listed and len(request["messages"]) == 1 and self.router(listed[1], asked):
            return {"type": "tool_use", "id": "toolu_1", "name": "Skill", "input": {"skill": SKILL}}
        return {"type": "text", "text": "Done."}


def text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def propose(question: str) -> list[Json]:
    """Lists the words that are commoner in the positives that it is shown than in the near-misses."""
    blocks = {title: text for _, title, text in BLOCK.findall(question)}
    lead: Counter[str] = Counter()
    for title, text in blocks.items():
        weight = weight_of(title)
        for line in text.splitlines():
            lead.update(dict.fromkeys(re.findall(r"[^\W\d_]{3,20}", line.lower()), weight))
    words = [word for word, count in lead.most_common() if count > 0]
    tried = [blocks["description to improve"], *blocks["descriptions that were tried and did no better"].splitlines()]
    lists = ({"idea": f"{size} words", "description": listing(words[:size])} for size in (8, 20, 50, 12, 30, 70, 4, 40))
    return [candidate for candidate in lists if candidate["description"] not in tried][:3]


def weight_of(title: str) -> int:
    """How much the words in a block of requests speak for firing. A request that went wrong counts double."""
    size = 2 if title.endswith(("missed", "and fired")) else 1
    if title.startswith("should fire"):
        return size
    if title.startswith("should stay"):
        return -size
    return 0


def listing(words: list[str]) -> str:
    return f"Use for {', '.join(sorted(words))}."


@contextmanager
def routed_project(router: Router | None = None) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as root, ScriptedAuthor(router) as provider:
        for folder in ("home", "tmp"):
            Path(root, folder).mkdir()
        project = Project(Path(root), provider, 0)
        project.write(f"{SKILL}/SKILL.md", f"---\nname: {SKILL}\ndescription: {VAGUE}\n---\nDo what is asked.\n")
        try:
            yield project
        finally:
            provider.shutdown()


def call(project: Project, binary: str, *arguments: str, exit_codes: tuple[int, ...] = (0, 1)) -> Json:
    project.run(["sh", "-c", 'exec "$@" --json > ../out.json', "sh", binary, *arguments], exit_codes)
    document: Json = json.loads((project.root / "out.json").read_text())
    return document


def write_triggers(project: Project, requests: list[Request]) -> None:
    rows = [{"query": query, "should_trigger": fires} for query, fires in requests]
    project.write(f"{SKILL}/evals/triggers.json", json.dumps(rows))


def trigger_files(binary: str, corpus: Path) -> Iterator[list[Request]]:
    """Each trigger suite that skilltrial finds in the corpus's repositories."""
    with routed_project() as project:
        for repository in sorted(path for path in corpus.iterdir() if path.is_dir()):
            suites: dict[str, dict[str, bool]] = defaultdict(dict)
            for case in call(project, binary, "list", str(repository), exit_codes=(0, 2))["cases"]:
                if case["kind"] == "trigger" and case["should_trigger"] is not None:
                    suites[case["suite"]][case["prompt"]] = case["should_trigger"]
            # A larger one routes among many skills, and is read by `activation_sets`.
            yield from (list(suite.items()) for suite in suites.values() if len(suite) < 500)


def activation_sets(corpus: Path) -> Iterator[list[Request]]:
    """From datasets with an `expected_skill`: each skill's requests, and as many of the other skills'."""
    by_skill: dict[str, dict[str, None]] = defaultdict(dict)
    for file in sorted(corpus.rglob("*.jsonl")):
        for line in file.read_text(errors="replace").splitlines():
            if '"expected_skill"' in line and (row := json.loads(line)).get("prompt"):
                by_skill[row["expected_skill"] or ""][row["prompt"]] = None
    for skill, own in by_skill.items():
        others = [prompt for prompts in by_skill.values() for prompt in prompts if prompt not in own]
        if skill:
            near_misses = random.Random(skill).sample(others, min(len(own), len(others)))
            yield [(prompt, True) for prompt in own] + [(prompt, False) for prompt in near_misses]


def withhold(requests: list[Request]) -> tuple[list[Request], list[Request]] | None:
    """Splits the requests into those for `optimize` and a third to withhold, which has as many of each label."""
    shuffled = random.Random(0).sample(requests, len(requests))
    usable = [(query, fires) for query, fires in shuffled if not query.startswith("/")]
    positives: list[Request] = [(query, fires) for query, fires in usable if fires]
    negatives: list[Request] = [(query, fires) for query, fires in usable if not fires]
    fewest = min(len(positives), len(negatives))
    if fewest < FEWEST_OF_A_LABEL:
        return None
    size = min(fewest // 3, 20)
    return positives[size:] + negatives[size:], positives[:size] + negatives[:size]


def tune_by_keywords(binary: str, given: list[Request], withheld: list[Request]) -> Result:
    by_keywords = [*BUILTIN, "--model", "offline"]
    with routed_project() as project:

        def accuracy() -> float:
            write_triggers(project, withheld)
            run = call(project, binary, "run", *by_keywords, "--repeats", "1")
            return float(run["suites"][0]["metrics"]["accuracy"]["value"])

        before = accuracy()
        write_triggers(project, given)
        proposer = ["--author-model", "anthropic/scripted", "--yes", "--accept-unconfirmed"]
        tuned = call(project, binary, "optimize", *by_keywords, *proposer)
        return Result(before, accuracy(), tuned["verdict"], tuned["trials"])


def gains(binary: str, groups: dict[str, list[list[Request]]]) -> Iterator[Row]:
    yield "Suites", "Count", "Accuracy before", "After", "Rose", "Fell", "Confirmed", "Unconfirmed", "Most trials"
    for name, suites in groups.items():
        results = [tune_by_keywords(binary, *split) for split in map(withhold, suites) if split]
        verdicts = Counter(result.verdict for result in results)
        if results:
            yield (
                name,
                str(len(results)),
                f"{statistics.mean(result.before for result in results):.0%}",
                f"{statistics.mean(result.after for result in results):.0%}",
                str(sum(result.after > result.before for result in results)),
                str(sum(result.after < result.before for result in results)),
                str(verdicts["improved"]),
                str(verdicts["unconfirmed"]),
                str(max(result.trials for result in results)),
            )


def afresh(seed: int) -> Router:
    coin = random.Random(seed)
    return lambda _description, _request: coin.random() < 0.5


def fixed(seed: int) -> Router:
    return lambda description, request: hashlib.sha256(repr((seed, description, request)).encode()).digest()[0] < 128


def false_claims(binary: str, requests: list[Request], seeds: int) -> Iterator[Row]:
    yield "Random router", "Seeds", "With a finalist", "Improvement claimed", "Most trials"
    for name, router in (("afresh in each trial", afresh), ("fixed for each description and request", fixed)):
        outcomes = []
        for seed in range(seeds):
            with routed_project(router(seed)) as project:
                write_triggers(project, requests)
                outcomes.append(call(project, binary, "optimize", *BUILTIN, "--seed", str(seed), "--jobs", "1"))
        finalists = sum("confirmation" in outcome["details"] for outcome in outcomes)
        claims = sum(outcome["verdict"] == "improved" for outcome in outcomes)
        most = max(outcome["trials"] for outcome in outcomes)
        yield name, str(seeds), str(finalists), f"{claims} ({claims / seeds:.1%})", str(most)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus", type=Path, help="a folder of repositories with trigger tests")
    options.add_argument("--seeds", type=positive, default=100, help="for each random router")
    options.add_argument("--only", choices=["keywords", "random"], help="one of the two tables")
    chosen = options.parse_args()
    corpus = chosen.corpus.resolve()
    groups = {
        "trigger files": list(trigger_files(chosen.binary, corpus)),
        "activation sets": list(activation_sets(corpus)),
    }
    if chosen.only != "random":
        print_table(gains(chosen.binary, groups))
    if chosen.only != "keywords":
        largest = max((suite for suites in groups.values() for suite in suites), key=len)
        print_table(false_claims(chosen.binary, largest, chosen.seeds))


if __name__ == "__main__":
    main()
