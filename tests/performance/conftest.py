import pytest

import kodkod


@pytest.fixture(scope="package")
def bbob(data, tmp_path_factory):
    """The two data sets behind cocopp's reference figures, and best 2009."""
    archive = kodkod.open(tmp_path_factory.mktemp("bbob") / "bbob.duckdb")
    sets = (data / "coco" / "archives" / name for name in ("BrentSTEPqi_Posik.tgz", "R-SHADE-10e2_Tanabe.tgz"))
    archive.ingest(*sets, data / "reference" / "coco" / "best2009-bbob.tar.gz", jobs=1)
    return archive


@pytest.fixture(scope="package")
def inspector(data, tmp_path_factory):
    """The runs behind iohinspector's and moocore's reference figures."""
    archive = kodkod.open(tmp_path_factory.mktemp("ioh") / "ioh.duckdb")
    archive.ingest(*(data / "ioh" / "new" / "inspector_tests" / f"algorithm_{name}" for name in "AB"), jobs=1)
    return archive
