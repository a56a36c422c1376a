"""Links, odd file names and downloads."""

import hashlib
import io
import os
import socket
import tarfile
import threading
import zipfile

import pytest
from cec.helpers import errors, finals, load, outcomes, text, write
from core.logs import coco_files, write_folder, write_tar
from numpy.testing import assert_array_equal
from refusals import refused
from tables.helpers import HITS

from kodkod.loaders.files import download, packs
from kodkod.loaders.files.packs import open_packs

ACUTE, GRAVE = (os.fsdecode(name.encode("latin-1")) for name in ("Méthode", "Mèthode"))
UNNAMED = HITS.replace("algorithm,", "").replace("A,", "")


def contents(path):
    return {member.name: member.data for member in open_packs(path)[0].members()}


def tar_of(folder, mode="w:gz"):
    with tarfile.open(f"{folder}.tar", mode) as tar:
        tar.add(folder, ".")
    return f"{folder}.tar"


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
def test_links_in_a_tar_give_what_the_folder_gives(tmp_path, mode):
    folder = write_folder(tmp_path / "x", {"m/one": "1", "m/two": "2" * 20_000, ".store/three": "3", "z": "4"})
    for name, target in {"n": "m/one", "o": "m/two", "p": ".store/three"}.items():
        os.link(folder / target, folder / name)
    links = {"a": "z", "b": "a", "m/c": "../o", "d": ".store/three", "q": "m", "r": "q/one", "m/up": ".."}
    for name, target in (links | {"loop": "pool", "pool": "loop", "gone": "nothing"}).items():
        os.symlink(target, folder / name)
    assert contents(tar_of(folder, mode)) == contents(folder)
    assert sorted(contents(folder)) == ["a", "b", "d", "m/c", "m/one", "m/two", "n", "o", "p", "r", "z"]


def test_an_entry_with_hard_links_keeps_all_its_runs(tmp_path):
    write(tmp_path / "A/A_1_10.txt", errors(1))
    os.link(write(tmp_path / "A/A_3_10.txt", errors()), tmp_path / "A/A_4_10.txt")
    source = load(tar_of(tmp_path / "A"))
    assert (source.records, source.source_id) == (153, load(tmp_path / "A").source_id)


def test_links_that_a_tar_cannot_follow(tmp_path, caplog):
    folder = write_folder(tmp_path / "x", {"store/one": "1"})
    os.symlink(write(tmp_path / "secret", "2"), folder / "outside")
    os.symlink("../secret", folder / "above")
    assert contents(tar_of(folder)) == {"store/one": b"1"}
    assert "outside: not read" in caplog.text and "above: not read" in caplog.text
    os.symlink("store", folder / "data")
    assert contents(tar_of(folder)) == {"store/one": b"1"}
    with tarfile.open(tmp_path / "y.tar", "w") as tar:
        entry = tarfile.TarInfo("b")
        entry.type, entry.linkname = tarfile.LNKTYPE, "a"
        tar.addfile(entry)
    with refused("damaged .*hard link to 'a'"):
        contents(tmp_path / "y.tar")


def test_a_garbled_header_is_not_the_end(tmp_path):
    whole = write_tar(tmp_path / "x.tar", {"a": "1", "b": "2", "c": ""}, "w").read_bytes()
    for place, damage in [(0, b"?"), (1024, b"?"), (2048, b"?"), (1024, bytes(512))]:
        (tmp_path / "x.tar").write_bytes(whole[:place] + damage + whole[place + len(damage) :])
        with refused("damaged or cut short"):
            contents(tmp_path / "x.tar")


@pytest.mark.parametrize(
    ("kind", "size"), [(tarfile.GNUTYPE_LONGNAME, 1 << 40), (tarfile.XHDTYPE, 1 << 40), (tarfile.REGTYPE, -512)]
)
def test_a_header_with_an_absurd_size(tmp_path, kind, size):
    entry = tarfile.TarInfo("a")
    entry.type, entry.size = kind, size
    (tmp_path / "x.tar").write_bytes(entry.tobuf(tarfile.GNU_FORMAT) + bytes(2048))
    with refused("damaged or cut short"):
        contents(tmp_path / "x.tar")


def test_link_loops(archive, tmp_path, caplog):
    write_folder(tmp_path / "beside", coco_files(algorithm="B"))
    folder = write_folder(tmp_path / "x", coco_files())
    for name, target in {"loop.tgz": "loop.tgz", "here": ".", "up": ".."}.items():
        os.symlink(target, folder / name)
    assert archive.ingest(folder)["algorithms"].to_pylist() == ["A"]
    assert "loop.tgz: not read" in caplog.text
    with refused("loop.tgz: it is a link that leads to no file"):
        archive.ingest(folder / "loop.tgz")
    with refused("no such file"):
        archive.ingest("~no-such-user/x")


@pytest.mark.parametrize("form", ["files", "folder", "tar", "nested tar"])
def test_names_that_are_not_utf8_stay_apart(archive, tmp_path, cli, form):
    files = {f"{ACUTE}.csv": UNNAMED, f"{GRAVE}.csv": UNNAMED}
    folder = write_folder(tmp_path / ACUTE, files)
    tar = write_tar(tmp_path / f"{GRAVE}.tgz", files)
    nested = write_tar(tmp_path / "nested.tgz", {tar.name: tar.read_bytes()})
    cli("ingest", archive, *{"files": folder.iterdir(), "folder": [folder], "tar": [tar], "nested tar": [nested]}[form])
    names = archive.query("SELECT algorithm FROM algorithms ORDER BY 1")["algorithm"].to_pylist()
    assert names == [r"M\xe8thode", r"M\xe9thode"]


def test_such_names_in_a_zip(archive, tmp_path):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as packed:
        packed.writestr("M1thode.csv", UNNAMED)
        packed.writestr("M2thode.csv", UNNAMED)
    (tmp_path / "x.zip").write_bytes(stream.getvalue().replace(b"M1", b"M\x82").replace(b"M2", b"M\x8a"))
    assert archive.ingest(tmp_path / "x.zip")["algorithms"].to_pylist() == ["Méthode", "Mèthode"]  # code page 437


def test_such_names_elsewhere(archive, tmp_path):
    write(tmp_path / "cec" / os.fsdecode(b"Caf\xe9_10.txt"), text(errors()))
    assert "no function in its name" in outcomes(tmp_path / "cec")[1][0]
    assert_array_equal(finals(load(tmp_path / "cec", function=5))["cec2017/5/10"], errors()[-1])
    folder = write_folder(tmp_path / ACUTE, {f"{GRAVE}/{name}": data for name, data in coco_files().items()})
    assert archive.ingest(folder)["source"].to_pylist() == [r"M\xe9thode"]
    with refused(r"M\\xe8thode: there is no such file"):
        archive.ingest(tmp_path / GRAVE)
    with refused(r"algorithm M\\xe8thode is not UTF-8"):
        archive.ingest(folder, algorithm=GRAVE)


def test_a_pack_of_many_tables_is_hashed_once(archive, tmp_path, monkeypatch):
    tar = write_tar(tmp_path / "x.tgz", {f"{name}.csv": UNNAMED for name in "ABC"})
    hashed, sha256_of = [], packs.sha256_of
    monkeypatch.setattr(packs, "sha256_of", lambda path: hashed.append(path) or sha256_of(path))
    archive.ingest(tar)
    assert hashed == [tar]
    stored = archive.query("SELECT sha256 FROM sources")["sha256"].to_pylist()
    assert stored == [hashlib.sha256(tar.read_bytes()).hexdigest()] * 3


@pytest.mark.parametrize("sent", [b"", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"])
def test_a_server_that_stalls(tmp_path, monkeypatch, sent):
    monkeypatch.setattr(download, "TIMEOUT", 0.2)

    def stall(server):
        with server.accept()[0] as client:
            client.settimeout(10)  # hanging up makes another error, so the test fails if the client would wait
            client.recv(1 << 16)
            client.sendall(sent)
            client.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=stall, args=(server,), daemon=True).start()
        with refused("cannot download .*timed out"):
            download.download(f"http://127.0.0.1:{server.getsockname()[1]}/a", tmp_path / "a")
    assert not list(tmp_path.iterdir())
