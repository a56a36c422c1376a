import os

import pytest
from report.browsers import PROGRAMS, launched, programs
from report.studies import AWKWARD, add_features, add_study

import kodkod


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    """Algorithms with awkward names, features, and stored results. Tests must not change it."""
    folder = tmp_path_factory.mktemp("study")
    archive = kodkod.open(folder / "study.duckdb")
    add_study(archive, AWKWARD, functions=range(1, 5), dimensions=(2, 3, 5))
    add_features(archive, folder)
    archive.suite(size=3, name="<b>three")
    archive.compare(ranking="mean", per="problem")
    return archive


@pytest.fixture(scope="package")
def page(study):
    return study.report(study.path.with_name("report.html"), jobs=1)


def running(name, factory):
    if not programs(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} and its driver are not both on PATH")
    with launched(name, factory.mktemp(name)) as browser:
        yield browser


@pytest.fixture(scope="package")
def chromium(tmp_path_factory):
    yield from running("chromium", tmp_path_factory)


@pytest.fixture(scope="package")
def firefox(tmp_path_factory):
    yield from running("firefox", tmp_path_factory)


@pytest.fixture(params=PROGRAMS)
def browser(request):
    return request.getfixturevalue(request.param)
