"""Keeps one comment with the latest result on the pull request. Failing to do so fails no job."""

import hashlib
import itertools
import json
import os
import urllib.request
from pathlib import Path
from typing import Any

import runner

MOST_BYTES = 60_000
PAGE = 100


def step() -> int:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_text(encoding="utf-8"))
    if "pull_request" not in event:
        return 0
    comments = f"issues/{event['pull_request']['number']}/comments"
    # Each use of the action in a repository has a comment of its own.
    use = [os.environ["GITHUB_WORKFLOW"], os.environ["GITHUB_JOB"], *map(runner.given, ("command", "report-name"))]
    marker = f"<!-- skilltrial {hashlib.sha256(repr(use).encode()).hexdigest()[:12]} -->"
    job = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
    page = runner.within(Path(os.environ["COMMENT_FILE"]).read_text(encoding="utf-8"), MOST_BYTES)
    body = {"body": f"{marker}\n{page}\n[The job and its artifacts]({job})\n"}
    try:
        if earlier := find(comments, marker):
            api("PATCH", f"issues/comments/{earlier}", body)
        elif os.environ["COMMENT_MODE"] == "post":
            api("POST", comments, body)
    except (OSError, ValueError) as error:
        remedy = "give the job `pull-requests: write`, or set `comment: false`"
        runner.command("warning", f"could not comment on the pull request ({error}); {remedy}", title="skilltrial")
    return 0


def find(comments: str, marker: str) -> int | None:
    for page in itertools.count(1):
        found = api("GET", f"{comments}?per_page={PAGE}&page={page}")
        for comment in found:
            # Anyone can paste the marker, and could then edit the result.
            if (comment["user"] or {}).get("type") == "Bot" and (comment["body"] or "").startswith(marker):
                return int(comment["id"])
        if len(found) < PAGE:
            break
    return None


def api(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}"
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {runner.given('github-token')}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


if __name__ == "__main__":
    runner.main(step)
