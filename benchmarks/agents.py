#!/usr/bin/env python3
"""Measures skilltrial's own CPU time for each trial beside the agent's, on every agent program that is installed."""

import json
import re
import shutil
from collections.abc import Iterator

from harness.cli import Row, parser, positive, print_table
from harness.project import throwaway_project
from harness.provider import Handler, Json

PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini": "gemini", "opencode": "opencode", "copilot": "copilot"}
MODELS = "codex=gpt-5,gemini=gemini-2.5-pro,opencode=anthropic/claude-sonnet-4-5,copilot=claude-sonnet-4.5"
USAGE = {"input_tokens": 1000, "output_tokens": 20, "total_tokens": 1020}


class EveryProtocol(Handler):
    """Has each agent run one command and answer, as the harness does in Anthropic's protocol."""

    def do_POST(self) -> None:
        if "/messages" in self.path:
            return super().do_POST()
        raw = self.rfile.read(int(self.headers["content-length"]))
        events = gemini(raw) if "/models/" in self.path else responses(raw)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())


def responses(raw: bytes) -> list[Json]:
    item: Json = {"type": "function_call", "call_id": "call", "name": "exec_command", "arguments": '{"cmd": "ls"}'}
    if b'"function_call_output"' in raw:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Send it."}]}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"response-{len(raw)}", "usage": USAGE}},
    ]


def gemini(raw: bytes) -> list[Json]:
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": "ls"}}}
    part = {"text": "Send it."} if b'"functionResponse"' in raw else call
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def rows(binary: str, trials: int, agents: list[str]) -> Iterator[Row]:
    yield ("Agent", "Agent's CPU per trial", "skilltrial's", "Share")
    for agent in agents:
        with throwaway_project(rows=trials, recall=0) as project:
            project.provider.RequestHandlerClass = EveryProtocol
            url = project.provider.url
            project.write(
                "../home/.config/opencode/opencode.json",
                {"provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}},
            )
            provider = f"name = 'own'\nbase_url = '{url}/v1'"
            project.write("../home/.codex/config.toml", f"model_provider = 'own'\n[model_providers.own]\n{provider}\n")
            variables = ["GEMINI_API_KEY=benchmark", f"GOOGLE_GEMINI_BASE_URL={url}"]
            variables += [f"COPILOT_PROVIDER_BASE_URL={url}", "COPILOT_PROVIDER_TYPE=anthropic"]
            variables += ["COPILOT_PROVIDER_API_KEY=benchmark"]
            run = [
                binary,
                "run",
                project.write_task(),
                "--agent",
                agent,
                "--model",
                MODELS,
                "--isolation",
                "bubblewrap",
            ]
            # Bubblewrap does not wait for the agent, so `times` counts all that skilltrial starts but the agent.
            # No skill fires, so every agent ends by itself: the time of one that is killed is counted for nobody.
            script = '"$@" -j 2 > /dev/null; status=$?; times; exit $status'
            usage = project.run(["env", *variables, "bash", "-c", script, "bash", *run], exit_codes=(1,))
        ours = sum(
            60 * int(minutes) + float(seconds) for minutes, seconds in re.findall(r"(\d+)m([\d.]+)s", usage.output)[-2:]
        )
        theirs = usage.cpu_seconds - ours
        # The rehearsal is one more trial.
        yield (
            agent,
            f"{1000 * theirs / (trials + 1):,.0f} ms",
            f"{1000 * ours / (trials + 1):.0f} ms",
            f"{ours / theirs:.1%}",
        )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--trials", type=positive, default=20, help="for each agent, and at least 2")
    options.add_argument("--agent", choices=list(PROGRAMS), action="append", help="measure only this one")
    arguments = options.parse_args()
    installed = [agent for agent, program in PROGRAMS.items() if shutil.which(program)]
    print_table(rows(arguments.binary, max(2, arguments.trials), arguments.agent or installed))


if __name__ == "__main__":
    main()
