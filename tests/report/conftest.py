import pytest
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
