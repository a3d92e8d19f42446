"""Packs one skilltrial binary as a release archive and as a Python wheel.

python3 scripts/package.py target/release/skilltrial dist

The binary must run here, since it writes its own completions and man page. The same binary gives the same files.
"""

import argparse
import base64
import gzip
import hashlib
import io
import re
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NAME = "skilltrial"
# Where each generated file goes below an installation prefix, so that shells and `man` find it.
GENERATED = {
    "bash": f"share/bash-completion/completions/{NAME}",
    "zsh": f"share/zsh/site-functions/_{NAME}",
    "fish": f"share/fish/vendor_completions.d/{NAME}.fish",
    "man": f"share/man/man1/{NAME}.1",
}
# The start of 1980, which is also the date of the files in the wheel.
FIXED_TIME = 315532800
ELF_MACHINES = {62: "x86_64", 183: "aarch64"}
# Each wheel asks for the oldest macOS that Rust's target supports.
MACH_O_MACHINES = {0x01000007: ("x86_64", "macosx_10_12_x86_64"), 0x0100000C: ("aarch64", "macosx_11_0_arm64")}


@dataclass
class Build:
    binary: bytes
    version: str
    summary: str
    shared: dict[str, bytes]
    machine: str
    wheel_platform: str


def read_build(path: Path) -> Build:
    def ask(*arguments: str) -> bytes:
        return subprocess.run([path.resolve(), *arguments], check=True, stdout=subprocess.PIPE).stdout

    binary = path.read_bytes()
    version = ask("--version").decode().split()[-1]
    summary = " ".join(ask("--help").decode().split("\n\n")[0].split())
    shared = {place: ask("completions", kind) for kind, place in GENERATED.items()}
    return Build(binary, version, summary, shared, *platform_of(binary))


def platform_of(binary: bytes) -> tuple[str, str]:
    """The archive's and the wheel's names for the platform, read from the binary and not from this machine."""
    if binary.startswith(b"\x7fELF") and (processor := ELF_MACHINES.get(int.from_bytes(binary[18:20], "little"))):
        glibc = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", binary)]
        if not glibc:
            raise SystemExit("this binary is not linked to glibc, and only such builds are packed for Linux")
        return f"{processor}-linux", f"manylinux_2_{max(glibc)}_{processor}"
    if binary.startswith(b"\xcf\xfa\xed\xfe") and (mac := MACH_O_MACHINES.get(int.from_bytes(binary[4:8], "little"))):
        return f"{mac[0]}-macos", mac[1]
    raise SystemExit("this is no binary for Linux or macOS on x86-64 or Arm")


def write_archive(build: Build, folder: Path) -> Path:
    stem = f"{NAME}-{build.version}-{build.machine}"
    manual = [path for top in ("docs", "examples") for path in ROOT.glob(f"{top}/**/*") if path.is_file()]
    texts = [*(ROOT / name for name in ("LICENSE", "README.md", "CONTRIBUTING.md", "action.yml")), *sorted(manual)]
    files = {NAME: build.binary, **build.shared, **{str(path.relative_to(ROOT)): path.read_bytes() for path in texts}}
    path = folder / f"{stem}.tar.gz"
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"{stem}/{name}")
            entry.size = len(content)
            entry.mode = 0o755 if name == NAME else 0o644
            entry.mtime = FIXED_TIME
            tar.addfile(entry, io.BytesIO(content))
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    Path(f"{path}.sha256").write_text(f"{digest}  {path.name}\n", encoding="utf-8")
    return path


def write_wheel(build: Build, folder: Path) -> Path:
    """The binary is the wheel's script, so starting it involves no Python."""
    version = re.sub(r"-(a|b|rc)[a-z]*\.?", r"\1", build.version)
    stem = f"{NAME}-{version}"
    tag = f"py3-none-{build.wheel_platform}"
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    metadata = (
        f"Metadata-Version: 2.4\nName: {NAME}\nVersion: {version}\nSummary: {build.summary}\n"
        f"License-Expression: MIT\nLicense-File: LICENSE\nDescription-Content-Type: text/markdown\n\n{readme}"
    )
    wheel = f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: false\nTag: {tag}\n"
    program = f"{stem}.data/scripts/{NAME}"
    record = f"{stem}.dist-info/RECORD"
    files = {
        program: build.binary,
        **{f"{stem}.data/data/{place}": content for place, content in build.shared.items()},
        f"{stem}.dist-info/METADATA": metadata.encode(),
        f"{stem}.dist-info/WHEEL": wheel.encode(),
        f"{stem}.dist-info/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
    }
    files[record] = ("".join(record_line(name, content) for name, content in files.items()) + f"{record},,\n").encode()
    path = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == program else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    build = read_build(arguments.binary)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for write in (write_archive, write_wheel):
        print(write(build, arguments.folder))


if __name__ == "__main__":
    main()
