"""A scripted model on loopback that speaks Anthropic's Messages protocol and counts what it is asked."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

SKILL = "invoice-chaser"
ROW = re.compile(rb"ledger entry (\d+)")
LISTED_NAME = re.compile(rf"- ((?:[\w-]+:)?{SKILL}):".encode())

Json = dict[str, Any]


def prompt(row: int) -> str:
    return f"Look into ledger entry {row} and tell me what to do."


class Provider(ThreadingHTTPServer):
    """On the first `firing` rows the model loads the skill, runs two commands and answers: four requests.

    On the others it runs one command and answers: two requests.
    """

    request_queue_size = 64

    def __init__(self, firing: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.firing = firing
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = 0
        self.rows_asked: set[int] = set()
        self.rows_fired: set[int] = set()
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def next_block(self, raw: bytes, request: Json) -> Json:
        """Counts a request as it arrives, so one that its sender abandons counts too."""
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        row = ROW.search(raw)
        listed = LISTED_NAME.search(raw)
        calls: list[Json] = []
        with self._lock:
            self.requests += 1
            serial = self.requests
            if row:
                self.rows_asked.add(int(row[1]))
                calls = [shell_call(request)]
            if row and listed and int(row[1]) < self.firing:
                self.rows_fired.add(int(row[1]))
                calls = [{"name": "Skill", "input": {"skill": listed[1].decode()}}, *calls, *calls]
        if turn < len(calls):
            return {"type": "tool_use", "id": f"toolu_{serial}", **calls[turn]}
        return {"type": "text", "text": "Send a reminder."}


def shell_call(request: Json) -> Json:
    """Copilot CLI spells the tool in lower case, and wants to be told what the command is for."""
    if any(tool.get("name") == "bash" for tool in request.get("tools", [])):
        return {"name": "bash", "input": {"command": "ls", "description": "List the files"}}
    return {"name": "Bash", "input": {"command": "ls"}}


class Handler(BaseHTTPRequestHandler):
    server: Provider
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        try:
            if self.path.partition("?")[0] == "/v1/messages":
                self.answer(raw, json.loads(raw))
            else:
                self.send_error(404)
        except (ConnectionError, json.JSONDecodeError):
            pass  # A tool that stops a trial early may hang up at any point.

    def answer(self, raw: bytes, request: Json) -> None:
        block = self.server.next_block(raw, request)
        message = {
            "type": "message",
            "id": f"msg_{block.get('id', 'last')}",
            "role": "assistant",
            "model": request["model"],
            "content": [block],
            "stop_reason": "end_turn" if block["type"] == "text" else "tool_use",
            "usage": {"input_tokens": len(raw) // 4, "output_tokens": 20},
        }
        is_stream = request.get("stream", False)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        self.wfile.write((as_stream(message) if is_stream else json.dumps(message)).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def as_stream(message: Json) -> str:
    (block,) = message["content"]
    if block["type"] == "text":
        opening = block | {"text": ""}
        delta = {"type": "text_delta", "text": block["text"]}
    else:
        opening = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    events: dict[str, Json] = {
        "message_start": {"message": message | {"content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": opening},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]},
        "message_stop": {},
    }
    return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events.items())
