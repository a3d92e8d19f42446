#!/usr/bin/env python3
"""Wall time of a judged run against its limit: the model's time for all requests, divided by -j."""

import re
import time
from collections.abc import Iterator

from harness.cli import Row, parser, positive, print_table
from harness.project import JOBS, throwaway_project
from harness.provider import SKILL, Json, Provider, prompt

ANSWER_TOOL = "StructuredOutput"


def slow_and_judging(provider: Provider, seconds: float, baseline_turns: int) -> None:
    """Makes every reply take so long, and has the judge fail every statement. A trial with the skill has 4 turns."""
    as_agent = provider.next_block

    def next_block(raw: bytes, request: Json) -> Json:
        block = as_agent(raw, request)
        time.sleep(seconds)
        if not any(tool["name"] == ANSWER_TOOL for tool in request.get("tools", [])):
            turn = 1 + sum(message["role"] == "assistant" for message in request["messages"])
            if block["type"] == "text" and turn < baseline_turns:
                return {"type": "tool_use", "id": f"toolu_turn_{turn}", "name": "Bash", "input": {"command": "ls"}}
            return block
        statements = len(re.findall(rb"BEGIN \w+ statement \d", raw))
        verdict = {"quote": "", "reason": "Scripted.", "verdict": "fail"}
        verdicts = [verdict | {"statement": number + 1} for number in range(statements)]
        return {"type": "tool_use", "id": "toolu_verdicts", "name": ANSWER_TOOL, "input": {"verdicts": verdicts}}

    provider.next_block = next_block  # type: ignore[method-assign]


def rows(binary: str, cases: int, seconds: float) -> Iterator[Row]:
    yield "Agent", "Turns with and without", "Requests", "Limit, s", "Wall time, s", "Against the limit"
    for agent, baseline_turns in (("claude-code", 4), ("claude-code", 2), ("builtin", 4)):
        with throwaway_project() as project:
            project.provider.firing = cases
            slow_and_judging(project.provider, seconds, baseline_turns)
            evals = [{"prompt": prompt(row), "expectations": ["A reminder is written"]} for row in range(cases)]
            project.write(f"plugin/skills/{SKILL}/evals/evals.json", {"evals": evals})
            flags = ["--agent", agent, "--repeats", "2", "--user", "none", "-j", JOBS]
            started = time.monotonic()
            project.run([binary, "run", f"plugin/skills/{SKILL}", *flags], exit_codes=(1,))
            wall = time.monotonic() - started
            requests = project.provider.requests
        limit = requests * seconds / int(JOBS)
        yield agent, f"4 and {baseline_turns}", str(requests), f"{limit:.1f}", f"{wall:.1f}", f"{wall / limit:.2f}×"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--cases", type=positive, default=4, help="each runs twice, with the skill and without")
    options.add_argument("--seconds", type=float, default=3, help="how long each reply takes")
    given = options.parse_args()
    print_table(rows(given.binary, given.cases, given.seconds))


if __name__ == "__main__":
    main()
