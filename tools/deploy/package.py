#!/usr/bin/env python3
"""Packs a built `vivarium` for people who have no compiler: an archive with the licences, and its checksum.

It prints the archive's path. Run it on the system that built the program, with cargo on the path.
"""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# The smallest Debian 12 has these libraries, with symbols up to these versions.
LIBRARIES = re.compile(r"(ld-linux-.*|libc|libm|libgcc_s|libstdc\+\+)\.so\.\d+")
NEWEST_SYMBOLS = {"GLIBC": "2.36", "GLIBCXX": "3.4.30", "CXXABI": "1.3.13"}
LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def check_libraries(program: Path) -> None:
    """Exits if a Linux program needs anything that a bare Debian 12 lacks."""
    headers = output("objdump", "--private-headers", program)
    for library in re.findall(r"NEEDED +(\S+)", headers):
        if not LIBRARIES.fullmatch(library):
            sys.exit(f"{program} needs {library}, which a bare Debian lacks")
    for family, newest in NEWEST_SYMBOLS.items():
        needed = max(re.findall(rf"\b{family}_([\d.]+)", headers), key=numbers, default="0")
        if numbers(needed) > numbers(newest):
            sys.exit(f"{program} needs {family} {needed}, and Debian 12 has {newest}: build it on an older system")


def dependencies(target: str) -> list[dict[str, Any]]:
    """Returns what cargo knows of each crate of others that goes into the program."""
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={target}"))
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    found = set()
    waiting = [metadata["resolve"]["root"]]
    while waiting:
        for dependency in nodes[waiting.pop()]["deps"]:
            is_for_tests = all(use["kind"] == "dev" for use in dependency["dep_kinds"])
            if not is_for_tests and dependency["pkg"] not in found:
                found.add(dependency["pkg"])
                waiting.append(dependency["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in found and crate["source"]]


def licences_of_others(target: str) -> str:
    """Lists the crates, and then gives each text once. A crate can hold a C library with a licence of its own."""
    lines = ["Vivarium is built with these crates. The texts of their licences follow the list.", ""]
    users: dict[str, list[str]] = {}
    for crate in dependencies(target):
        name = f"{crate['name']} {crate['version']}"
        lines.append(f"{name}: {crate['license']}; source at https://crates.io/crates/{crate['name']}")
        for file in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
            if LICENCE_FILE.match(file.name) and file.is_file() and file.suffix != ".rs":
                users.setdefault(file.read_text("utf-8", "replace").strip(), []).append(name)
    for text, names in users.items():
        lines += ["", "=" * 80, ", ".join(dict.fromkeys(names)), "=" * 80, "", text]
    page = (ROOT / "tools/web/built/licences.txt").read_text("utf-8")
    return "\n".join([*lines, "", "=" * 80, page])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="such as target/release/vivarium")
    parser.add_argument("out", type=Path, help="the folder to write to")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    if not program.is_file():
        parser.error(f"{program} is not a file: build it with `cargo build --release`")
    target = output("rustc", "--print", "host-tuple").strip()
    name = f"vivarium-{output(program, '--version').split()[-1]}-{target}"

    with tempfile.TemporaryDirectory() as work:
        folder = Path(work, name)
        folder.mkdir()
        copy = Path(shutil.copy(program, folder / f"vivarium{program.suffix}"))
        if "linux" in target:
            check_libraries(program)
            output("strip", copy)
        for file in ["CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "README.md"]:
            shutil.copy(ROOT / file, folder)
        shutil.copytree(ROOT / "docs", folder / "docs")
        (folder / "LICENSES-OF-OTHERS.txt").write_text(licences_of_others(target), "utf-8")
        form = "zip" if "windows" in target else "gztar"
        archive = Path(shutil.make_archive(str(arguments.out.resolve() / name), form, work, name, owner="root"))

    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    Path(f"{archive}.sha256").write_bytes(f"{checksum}  {archive.name}\n".encode())
    print(archive)


if __name__ == "__main__":
    main()
