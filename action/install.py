"""Puts skilltrial, and any Python packages that the tests need, on the job's PATH."""

import hashlib
import io
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import urllib.request
from pathlib import Path

import runner
from runner import Refusal

SOURCE = Path(__file__).resolve().parent.parent


def folder_for(version: str) -> Path:
    return Path(os.environ["RUNNER_TEMP"], f"skilltrial-{version}")


def machine() -> str:
    """As in the names of the release archives."""
    processor = platform.machine().replace("arm64", "aarch64")
    return f"{processor}-{'macos' if sys.platform == 'darwin' else sys.platform}"


def cache_key() -> int:
    # A tag such as v0 moves, so the key is taken from the source itself.
    digest = hashlib.sha256()
    for path in sorted([*SOURCE.glob("Cargo.*"), *SOURCE.glob("src/**/*"), *SOURCE.glob("crates/**/*")]):
        if path.is_file():
            digest.update(f"\0{path.relative_to(SOURCE)}\0".encode() + path.read_bytes())
    runner.output("key", f"skilltrial-{machine()}-{os.environ.get('ImageOS', '')}-{digest.hexdigest()}")
    runner.output("folder", folder_for("local"))
    return 0


def install() -> int:
    if os.name != "posix":
        raise Refusal("skilltrial needs a Linux or macOS runner")
    version = runner.given("version").removeprefix("v")
    if version == "installed":
        if not shutil.which("skilltrial"):
            raise Refusal("`version: installed` needs skilltrial on PATH; install it in an earlier step")
    elif version == "local" or re.fullmatch(r"\d+\.\d+\.\d+(-[\w.]+)?", version):
        program = folder_for(version) / "bin" / "skilltrial"
        if version == "local" and not program.exists():
            build(folder_for(version))
        elif not program.exists():
            download(version, program)
        runner.append("GITHUB_PATH", str(program.parent))
    else:
        raise Refusal(f"`version` takes local, installed or a release such as 0.1.0, not `{version}`")
    if runner.given("extras"):
        runner.command("notice", "`extras` has no effect: skilltrial has no optional parts")
    if packages := runner.given_lines("extra-packages"):
        install_packages(packages)
    return 0


def build(root: Path) -> None:
    if not shutil.which("cargo"):
        raise Refusal("`version: local` builds skilltrial and needs Rust; install it, or name a release")
    # In the source folder, so that the tested project's Rust settings play no part.
    call(["cargo", "install", "--locked", "--path", ".", "--root", str(root)], "build skilltrial", SOURCE)
    runner.output("built", "true")


def download(version: str, program: Path) -> None:
    repository = os.environ.get("ACTION_REPOSITORY") or os.environ["GITHUB_REPOSITORY"]
    name = f"skilltrial-{version}-{machine()}"
    url = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/v{version}/{name}.tar.gz"

    def fetch(address: str) -> bytes:
        try:
            with urllib.request.urlopen(address, timeout=120) as response:
                return bytes(response.read())
        except OSError as error:
            raise Refusal(f"cannot fetch {address}: {error}; name a release of skilltrial, or `local`") from error

    archive = fetch(url)
    if fetch(url + ".sha256").split()[:1] != [hashlib.sha256(archive).hexdigest().encode()]:
        raise Refusal(f"{url} does not match its checksum; try again")
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        member = f"{name}/skilltrial"
        binary = tar.extractfile(member) if member in tar.getnames() else None
        if binary is None:
            raise Refusal(f"{url} holds no {member}")
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_bytes(binary.read())
    program.chmod(0o755)


def install_packages(packages: list[str]) -> None:
    venv = folder_for("python")
    call([sys.executable, "-I", "-m", "venv", "--system-site-packages", str(venv)], "make a Python environment")
    flags = runner.given_lines("install-flags")
    call([str(venv / "bin" / "pip"), "install", *flags, "--", *packages], "install `extra-packages`")
    runner.append("GITHUB_PATH", str(venv / "bin"))


def call(arguments: list[str], purpose: str, cwd: Path | None = None) -> None:
    if subprocess.run(arguments, cwd=cwd, check=False).returncode != 0:
        raise Refusal(f"could not {purpose}; the reason is in the log above")


if __name__ == "__main__":
    runner.main(cache_key if sys.argv[1:] == ["cache-key"] else install)
