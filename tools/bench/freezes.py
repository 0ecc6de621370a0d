#!/usr/bin/env python3
"""How long a browser waits for the next tick over WebTransport and over WebSocket, on one bad network.

    tools/bench/freezes.py PROGRAM [SECONDS]

Loss must reach TCP too, so the server and Chromium each get a network namespace, and this script carries their IP
packets between two TUN devices. It needs root, iproute2, and what tests/browser needs.
"""

import fcntl
import os
import random
import select
import struct
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

# Each holds in each direction.
LOSS = 0.05
DELAY_SECONDS = 0.1
SERVER, BROWSER = "192.0.2.1", "192.0.2.2"
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def open_tun(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TUN | IFF_NO_PI))
    return device


def bring_up(name: str, own: str, other: str) -> str:
    return f"ip link set lo up && ip address add {own} peer {other} dev {name} && ip link set {name} up"


def carry(ends: tuple[int, int], browser: subprocess.Popen[bytes]) -> None:
    dice = random.Random(1)
    under_way: deque[tuple[float, int, bytes]] = deque()
    while browser.poll() is None:
        wait = max(under_way[0][0] - time.monotonic(), 0) if under_way else 0.1
        for end in select.select(ends, [], [], wait)[0]:
            packet = os.read(end, 65536)
            if dice.random() >= LOSS:
                under_way.append((time.monotonic() + DELAY_SECONDS, ends[end == ends[0]], packet))
        while under_way and under_way[0][0] <= time.monotonic():
            os.write(*under_way.popleft()[1:])


def main() -> None:
    if "VIVARIUM_IN_NAMESPACE" not in os.environ:
        os.execvpe("unshare", ["unshare", "--net", *sys.argv], os.environ | {"VIVARIUM_IN_NAMESPACE": "1"})
    ends = open_tun("server"), open_tun("browser")
    subprocess.run(bring_up("server", SERVER, BROWSER), shell=True, check=True)
    with tempfile.TemporaryDirectory() as data:
        config = Path(data, "config.toml")
        config.write_text("[rooms.balls]\ngame = 'balls'\nbots.grazer = 10\nrules.world = 200")
        flags = ["--http", f"{SERVER}:7700", "--data", data, "--config", str(config), "--log", "error"]
        with subprocess.Popen(
            [sys.argv[1], *flags, "--until-stdin-closes"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as server:
            assert server.stdout and server.stdout.readline().startswith(b"listening")
            script = f'echo; read -r _; {bring_up("browser", BROWSER, SERVER)} && exec node "$@" >&2'
            arguments = [str(Path(__file__).with_suffix(".mjs")), f"https://{SERVER}:7700", *sys.argv[2:]]
            command = ["unshare", "--net", "sh", "-c", script, "sh", *arguments]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
                assert browser.stdin and browser.stdout and browser.stdout.readline()
                subprocess.run(["ip", "link", "set", "browser", "netns", str(browser.pid)], check=True)
                browser.stdin.close()
                try:
                    carry(ends, browser)
                except OSError:
                    # The device goes with the browser's namespace.
                    browser.wait(5)
    sys.exit(browser.returncode)


main()
