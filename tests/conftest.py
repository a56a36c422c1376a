import os
import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from hypothesis import settings

import kodkod
from kodkod.cli import main

# Started in the background, the tests would ignore Ctrl-C, and so would the commands that they interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of other people's published results, which cannot ship with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the real data is not in ../shared/data")
    return folder


@pytest.fixture
def archive(tmp_path):
    """An archive that does not exist yet."""
    return kodkod.open(tmp_path / "a.duckdb")


@pytest.fixture
def kept_open(archive):
    """For tests of many small calls, which would spend most of their time opening and closing the archive."""
    with archive._store.hold(write=True, creating=True):
        yield


@pytest.fixture
def cli():
    """Run a command in this process, check its exit status, and return click's result."""

    def run(*arguments, status=0):
        words = [str(word.path if isinstance(word, kodkod.Archive) else word) for word in arguments]
        result = CliRunner().invoke(main.cli, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    """A web server on loopback, with its `url` and the `folder` that it serves."""
    folder = tmp_path / "served"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}", folder=folder)
        httpd.shutdown()
