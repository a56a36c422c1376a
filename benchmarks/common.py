"""What the benchmarks share: the real data, peers in environments of their own, and timing whole processes."""

import itertools
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PEERS = Path(os.environ.get("KODKOD_PEERS", Path(tempfile.gettempdir(), "kodkod-peers")))
KODKOD = str(Path(sys.executable).with_name("kodkod"))

# cocopp tries the network on import; these lines go before it.
OFFLINE = """
import socket
def refuse(*arguments): raise OSError('no network')
socket.getaddrinfo = refuse
"""


def peer_python(name, *requirements):
    """The interpreter of an environment that holds the peer, made on first use."""
    python = PEERS / name / "bin" / "python"
    if not python.exists():
        venv.create(PEERS / name, with_pip=True, clear=True)
        try:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        except BaseException:
            python.unlink()
            raise
    return str(python)


def run_process(command, cwd=None, env=None):
    """Wall-clock seconds and peak memory in MB of a command, which must succeed."""
    with tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile("r") as report:
        # Linux counts a forked child's memory from its parent's size, so a small launcher does the measuring.
        launcher = (
            "import os, sys, time; t = time.perf_counter()\n"
            "pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)\n"
            "_, status, used = os.wait4(pid, 0)\n"
            "print(time.perf_counter() - t, used.ru_maxrss / 1024, file=open(sys.argv[1], 'w')); sys.exit(status > 0)"
        )
        words = [sys.executable, "-S", "-c", launcher, report.name, *map(str, command)]
        if subprocess.run(
            words, cwd=cwd, env=os.environ | (env or {}), stdout=subprocess.DEVNULL, stderr=errors
        ).returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read().decode()[-2000:]}")
        seconds, megabytes = map(float, report.read().split())
    return seconds, megabytes


def print_table(header, rows):
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print(
            "| "
            + " | ".join(
                f"{cell:.3g}"
                if isinstance(cell, float) and cell < 1000
                else f"{cell:,.0f}"
                if isinstance(cell, float)
                else str(cell)
                for cell in row
            )
            + " |",
            flush=True,
        )
