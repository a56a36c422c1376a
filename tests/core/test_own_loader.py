"""A user's loader, passed to `ingest` as an object."""

import pytest
from core.logs import coco_files, write_folder, write_tar
from core.my_loader import MyLoader
from refusals import refused

from kodkod.loaders.formats import FORMATS, Loader

LOGS = {"a.log": "A 1 2\n1 50\n30 1e-9\n", "b.log": "B 1 2\n1 7\n12 0\n", "notes.txt": "x"}


def test_it_reads_folders_and_packs_alike(archive, tmp_path):
    archive.ingest(write_folder(tmp_path / "x", LOGS), format=MyLoader())
    found = archive.query("SELECT algorithm, ert FROM ert WHERE target = 1e-8 ORDER BY 1")
    assert found.to_pydict() == {"algorithm": ["A", "B"], "ert": [30, 12]}
    landed = archive.ingest(write_tar(tmp_path / "x.tgz", LOGS), tmp_path / "x", format=MyLoader(), jobs=2)
    assert landed["outcome"].to_pylist() == ["unchanged"] * 4
    assert len(archive.check()) == 0


def test_it_gets_the_options_that_it_names(archive, tmp_path):
    landed = archive.ingest(write_folder(tmp_path, LOGS) / "a.log", format=MyLoader(), algorithm="C", dimension=9)
    assert landed["algorithms"].to_pylist() == ["C"]
    notes = archive.query("SELECT message FROM ingest_log")["message"].to_pylist()
    assert notes == ["dimension does not apply to my-log"]


def test_refusals_name_the_input(archive, tmp_path):
    write_folder(tmp_path, {"x/a.log": b"A 1 2\n\xe9", "y/notes.txt": "x"})
    with refused(r"x: a.log, line 2: this is not UTF-8.*\n.*y: found no results"):
        archive.ingest(tmp_path / "x", tmp_path / "y", format=MyLoader())


@pytest.mark.parametrize("wrong", [MyLoader, object()])
def test_what_is_no_loader(archive, tmp_path, wrong):
    with refused("is no loader"):
        archive.ingest(tmp_path, format=wrong)


def test_the_built_in_loaders_follow_the_protocol(archive, tmp_path):
    assert all(isinstance(form.loader, Loader) for form in FORMATS.values())
    folder = write_folder(tmp_path / "x", coco_files())
    assert archive.ingest(folder, format=FORMATS["coco"].loader)["records"].to_pylist() == [3]
