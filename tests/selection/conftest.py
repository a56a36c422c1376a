import shutil

import pytest
from selection.helpers import made_up_runs, write_runs

import kodkod


@pytest.fixture(scope="session")
def study_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("selection")
    archive = kodkod.open(folder / "study.duckdb")
    archive.ingest(write_runs(folder / "runs.csv", made_up_runs()))
    archive.sample("bbob", functions="1-6", dimensions="2,3", instances="1-3", size="30d", jobs=1)
    archive.features("core", jobs=1)
    return archive.path


@pytest.fixture
def study(study_file, tmp_path):
    """Made-up runs on six BBOB functions, with real samples and their features."""
    return kodkod.open(shutil.copy(study_file, tmp_path / "study.duckdb"))
