"""The package installs whole, and runs away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NOT_SHIPPED = {"tests", "benchmarks", "docs", "scripts", ".ci"}


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository with the working tree's files, so that building leaves nothing in the checkout."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("clone")
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines()
    for name in (name for name in names if (ROOT / name).exists()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for words in (("init",), ("add", "."), (*identity, "commit", "-m", "All files")):
        run("git", *words, cwd=folder)
    return folder


def test_a_wheel_from_a_git_url_holds_every_file_and_runs_the_demo(clone, tmp_path):
    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check")
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--no-index", f"git+{clone.as_uri()}", cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    source = {
        f"kodkod/{name}"
        for name in run("git", "ls-files", cwd=clone).splitlines()
        if name.split("/")[0] not in NOT_SHIPPED and ("/" in name or name.endswith((".py", ".typed")))
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == source

    run(*pip, "install", "--no-deps", "--no-index", "--target", tmp_path / "site", wheel)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in run(sys.executable, "-c", "import kodkod; print(kodkod.__file__)", **elsewhere)
    printed = run(sys.executable, "-m", "kodkod", "demo", **elsewhere)
    assert all(word in printed for word in ("mean_log_ert", "single best", "mean_rank"))
    assert "CMA-ES" in (tmp_path / "kodkod-demo" / "report.html").read_text()
