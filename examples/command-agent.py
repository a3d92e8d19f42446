#!/usr/bin/env python3
"""A whole adapter for `--agent command`: a small agent over OpenAI's chat completions.

Copy it and put your own agent in place of `converse`. docs/agents.md describes the protocol.
"""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Each tool's name for the model, its name in transcripts, and its arguments.
TOOLS = {
    "load_skill": ("Skill", ["skill"]),
    "read_file": ("Read", ["file_path"]),
    "write_file": ("Write", ["file_path", "content"]),
    "run_command": ("Bash", ["command"]),
}
LISTING = "\nLoad a skill when it fits the request.\n<available_skills>{}</available_skills>"
ENTRY = "<skill><name>{name}</name><description>{description}</description></skill>"


def emit(kind: str, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def ask(request: Json, messages: list[Json]) -> Json:
    tools = [
        {"name": name, "parameters": {"type": "object", "properties": {it: {"type": "string"} for it in arguments}}}
        for name, (common_name, arguments) in TOOLS.items()
        if common_name in request["allowed_tools"]
    ]
    body: Json = {"model": request["model"] or "default", "messages": messages}
    if tools:
        body["tools"] = [{"type": "function", "function": tool} for tool in tools]
    headers = {"content-type": "application/json", "authorization": f"Bearer {os.environ.get('OPENAI_API_KEY')}"}
    url = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions"
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        reply: Json = json.load(response)
    return reply


def instructions(request: Json, name: str) -> str:
    folder = {skill["name"]: skill["dir"] for skill in request["skills"]}[name]
    return f"Its files are in {folder}\n\n" + Path(folder, "SKILL.md").read_text()


def use(request: Json, tool: str, arguments: Json) -> tuple[str, str]:
    """Returns the call's status and output."""
    if tool not in request["allowed_tools"]:
        return "denied", "That tool is not permitted."
    if tool == "Skill":
        return "ok", instructions(request, arguments["skill"])
    if tool == "Bash":
        done = subprocess.run(["bash", "-c", arguments["command"]], capture_output=True, text=True, check=False)
        return "error" if done.returncode else "ok", done.stdout + done.stderr
    path = Path(arguments["file_path"]).resolve()
    if tool == "Read":
        return "ok", path.read_text()
    if not path.is_relative_to(Path.cwd()):
        return "denied", "That is outside the working directory."
    path.write_text(arguments["content"])
    return "ok", "Written."


def converse(request: Json, messages: list[Json]) -> None:
    while True:
        reply = ask(request, messages)
        message, usage = reply["choices"][0]["message"], reply["usage"]
        messages.append(message)
        emit(
            "turn", model=reply["model"], usage={"input": usage["prompt_tokens"], "output": usage["completion_tokens"]}
        )
        emit("text", text=message.get("content") or "")
        if not message.get("tool_calls"):
            return
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            tool = TOOLS[name][0] if name in TOOLS else name
            try:
                status, output = use(request, tool, arguments)
            except (KeyError, OSError) as error:
                status, output = "error", repr(error)
            emit("tool", name=tool, input=arguments, status=status, output=output)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
        emit("turn_end")


def run(request: Json) -> None:
    history = Path(request["state_dir"], "history.json")
    skills = "".join(ENTRY.format(**skill) for skill in request["skills"])
    system = (request["system_prompt"] or "") + (LISTING.format(skills) if skills else "")
    messages = json.loads(history.read_text()) if request["session"] else [{"role": "system", "content": system}]
    emit("listing", skills=request["skills"])
    prompt = request["prompt"]
    if request["explicit_skill"]:
        prompt += "\n\n" + instructions(request, request["explicit_skill"])
        emit("explicit", skill=request["explicit_skill"])
    messages.append({"role": "user", "content": prompt})
    try:
        converse(request, messages)
    except urllib.error.HTTPError as error:
        emit("error", status=error.code, message=error.read().decode())
    except OSError as error:
        emit("error", message=str(error))
    else:
        history.write_text(json.dumps(messages))
        emit("done", session="history")


if __name__ == "__main__":
    if sys.argv[1:] == ["describe"]:
        print(json.dumps({"protocol": 1, "version": "1.0", "variables": ["OPENAI_API_KEY", "OPENAI_BASE_URL"]}))
    else:
        run(json.load(sys.stdin))
