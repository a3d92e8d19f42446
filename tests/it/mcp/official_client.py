"""Uses the server through the official MCP SDK, and prints what it saw as JSON.

Usage: official_client.py auto|legacy SKILL SERVER, where SERVER is an entry as in .mcp.json.
"""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation, TextContent


def connect(mode: str, server: dict[str, Any]) -> Client:
    me = Implementation(name="official", version="1")
    if server["type"] == "stdio":
        program = StdioServerParameters(command=server["command"], args=server["args"], env=dict(os.environ))
        return Client(program, mode=mode, client_info=me)
    http = httpx2.AsyncClient(headers=server["headers"], timeout=600, trust_env=False)
    return Client(streamable_http_client(server["url"], http_client=http), mode=mode, client_info=me)


async def main(mode: str, skill: str, server: str) -> None:
    seen: dict[str, Any] = {"progress": []}

    async def note(progress: float, total: float | None, message: str | None) -> None:
        seen["progress"].append([progress, total, message])

    results = [{"id": "triggers#1", "passed": True}]
    calls: dict[str, dict[str, Any]] = {
        "get_document": {"skill": skill},
        "start_run": {"skill": skill, "wait_seconds": 600},
        "update_evaluation": {"skill": skill, "model": "m", "method": "fresh_context", "results": results},
        "get_results": {"skil": skill},
    }
    async with connect(mode, json.loads(server)) as client:
        seen["protocol"] = client.protocol_version
        seen["tools"] = [tool.name for tool in (await client.list_tools()).tools]
        name = (await client.list_prompts()).prompts[0].name
        seen["prompt"] = (await client.get_prompt(name, {"skill": skill})).model_dump_json()
        for tool, arguments in calls.items():
            result = await client.call_tool(tool, arguments, progress_callback=note)
            text = "".join(block.text for block in result.content if isinstance(block, TextContent))
            seen[tool] = {"error": result.is_error, "text": text}
    print(json.dumps(seen))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
