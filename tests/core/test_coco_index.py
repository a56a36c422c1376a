import hashlib

import pytest
from core.logs import coco_files, write_tar

from kodkod import KodkodError
from kodkod.loaders.coco.official import INDEX, read_index

PATHS = {"bbob/2009/BIPOP-CMA.tgz": "BIPOP", "bbob/2009/BFGS.tgz": "BFGS", "bbob-largescale/2019/BFGS-L.tgz": "L"}


@pytest.fixture
def mirror(server, tmp_path, monkeypatch):
    entries = []
    for path, algorithm in PATHS.items():
        (server.folder / path).parent.mkdir(parents=True, exist_ok=True)
        packed = write_tar(server.folder / path, coco_files(algorithm=algorithm)).read_bytes()
        entries.append((path, hashlib.sha256(packed).hexdigest(), 1))
    (server.folder / INDEX).write_text(repr(entries))
    monkeypatch.setenv("KODKOD_COCO_URL", server.url)
    monkeypatch.setenv("KODKOD_CACHE", str(tmp_path / "cache"))
    return server


def test_substring_glob_and_cache(archive, mirror):
    assert archive.ingest("coco:bbob/2009/bipop")["algorithms"].to_pylist() == ["BIPOP"]
    assert archive.ingest("coco:BFGS*")["algorithms"].to_pylist() == ["BFGS", "L"]
    assert archive._store.rows("SELECT DISTINCT algorithm, suite FROM runs ORDER BY 1")[2] == ("L", "bbob-largescale")
    assert "COCO data archive, bbob/2009/BFGS.tgz" in archive._store.values("SELECT citation FROM sources")
    for path in (INDEX, *PATHS):
        (mirror.folder / path).unlink()
    assert archive.ingest("coco:BFGS")["outcome"].to_pylist() == ["unchanged"]


def test_ambiguous_and_unknown_names(archive, mirror):
    with pytest.raises(KodkodError, match=r"(?s)2 data sets match.*BIPOP-CMA\.tgz.*BFGS\.tgz"):
        archive.ingest("coco:2009")
    with pytest.raises(KodkodError, match="no such data set"):
        archive.ingest("coco:NEWUOA")


def test_a_wrong_hash_refuses_only_that_data_set(archive, mirror):
    write_tar(mirror.folder / "bbob/2009/BFGS.tgz", coco_files(algorithm="forged"))
    with pytest.raises(KodkodError, match=r"BFGS\.tgz does not have the hash"):
        archive.ingest("coco:bbob/2009/*")
    assert archive._store.values("SELECT algorithm FROM algorithms") == ["BIPOP"]


def test_the_official_index_parses(mirror, data):
    (mirror.folder / INDEX).write_bytes((data / "coco" / INDEX).read_bytes())
    assert len(read_index()) == 387
