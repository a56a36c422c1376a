import csv
import gzip
import io
import tarfile
import zipfile

import pytest
from core.logs import HEADER, THREE_RUNS, coco_files, dump, ert, write_folder, write_tar
from refusals import refused

from kodkod import KodkodError
from kodkod.loaders.files import unpack
from kodkod.loaders.files.packs import open_packs

INFO, DAT, TDAT = coco_files()


def test_official_archives_equal_cocopp(archive, data):
    landed = archive.ingest(sorted((data / "coco/archives").iterdir()))
    assert landed["records"].to_pylist() == [1666, 720, 1800, 1725, 1800]
    rows = archive._store.rows("""SELECT name, function, dimension, target, runs, successes, ert
        FROM ert JOIN algorithms USING (algorithm) JOIN sources USING (source_id)""")
    ours = {row[:4]: row[4:] for row in rows}
    with (data / "coco/cocopp-ert.csv").open() as file:
        reference = list(csv.reader(file))[1:]
    assert len(reference) == 8 * len(ours) / 51
    for name, *numbers in reference:
        numbers = list(map(float, numbers))
        assert ours[(f"{name}.tgz", *numbers[:3])] == pytest.approx(numbers[3:], rel=1e-12), (name, numbers)
    kinds = dict(archive._store.rows("SELECT kind, count(*) FROM ingest_log GROUP BY kind"))
    assert kinds == {"unfinished run": 12, "unlisted file": 23}
    assert len(archive.check()) == 0


@pytest.mark.parametrize(
    ("folder", "expected", "note"),
    [
        ("damaged/clean", 30, None),
        ("damaged/missing-dat", 30, "missing file"),
        ("damaged/no-tdat", 30, "no .tdat"),
        ("damaged/nul", 30, "unreadable line"),
        ("damaged/starts-at-2", 30, None),
        ("damaged/unfinished", 30, "unfinished run"),
        ("damaged/win-inf", 30, None),
        ("unequal-repeats", 40, None),
    ],
)
def test_damage_that_users_have_reported(archive, data, folder, expected, note):
    archive.ingest(data / "coco" / folder)
    assert ert(archive) == [expected]
    assert archive._store.values("SELECT DISTINCT kind FROM ingest_log") == ([note] if note else [])


@pytest.mark.parametrize(
    "suite", ["bbob", "bbob-boxed", "bbob-constrained", "bbob-largescale", "bbob-mixint", "bbob-noisy"]
)
def test_todays_logger(archive, data, suite):
    archive.ingest(data / "coco/logger-samples" / suite)
    length = 400 if suite == "bbob-constrained" else 200  # constraint evaluations count too
    assert archive._store.rows("SELECT suite, evaluations, count(*) FROM runs GROUP BY ALL") == [(suite, length, 4)]
    assert archive._store.rows("FROM ingest_log") == []


def test_biobjective_data_is_refused(archive, data):
    with pytest.raises(KodkodError, match=r"MAT-DIRECT\.tgz: .*bi-objective"):
        archive.ingest(data / "coco/biobjective-MAT-DIRECT.tgz")
    assert not archive.path.exists()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return buffer.getvalue()


def test_packing_does_not_change_a_source(archive, tmp_path):
    folder = write_folder(tmp_path / "logs", coco_files())
    inside = {f"./top/{name}": text for name, text in coco_files().items()} | {"top/._x.info": "\0", "top/a.m": "x=1"}
    write_folder(tmp_path, {"a.zip": zipped(inside), "nested.zip": zipped({"inner.zip": zipped(inside)})})
    tars = [write_tar(tmp_path / f"a.tar.{kind}".rstrip("."), inside, f"w:{kind}") for kind in ("", "gz", "bz2", "xz")]
    before = sorted(tmp_path.rglob("*"))
    landed = archive.ingest(folder, tmp_path / "a.zip", tmp_path / "nested.zip", *tars)
    assert landed["outcome"].to_pylist() == ["added"] + ["unchanged"] * 6
    assert sorted(tmp_path.rglob("*")) == sorted([*before, archive.path])
    assert archive._store.rows("SELECT best_value, best_error FROM runs WHERE instance = 3") == [(80.48, 1)]


@pytest.mark.parametrize(
    "change",
    [
        lambda name, text: text.replace("\n", "\r\n"),
        lambda name, text: "\ufeff" + text,
        lambda name, text: text.replace("\n", "\n\n").rstrip(),
        lambda name, text: text.replace("data_f1/", "DATA_F1\\"),
        lambda name, text: text.replace("data_f1/", "exdata/run/data_f1/"),
        lambda name, text: text.replace("e+0", "e+00").replace("e-0", "e-00"),
        lambda name, text: text if name == INFO else text.replace(" +", "\t  +"),
        lambda name, text: text.replace("a comment", "a comment\non two lines"),
        lambda name, text: text.replace(HEADER, HEADER + "% more\n"),
        lambda name, text: text.replace("a comment", "caf\xe9, 'x' = 1"),
        lambda name, text: text.replace("noise-free", "d\xe9bruit\xe9").encode("latin-1"),
    ],
)
def test_other_spellings_read_the_same(archive, tmp_path, change):
    archive.ingest(write_folder(tmp_path / "x", {name: change(name, text) for name, text in coco_files().items()}))
    assert (ert(archive), archive._store.rows("FROM ingest_log")) == ([30], [])


def test_a_name_must_be_utf8_but_a_comment_is_left_out(archive, tmp_path):
    files = coco_files(algorithm="Méthode")
    with refused(r"exp_f1.info, line 1: this is not UTF-8"):
        archive.ingest(write_folder(tmp_path / "x", files | {INFO: files[INFO].encode("latin-1")}))
    archive.ingest(write_folder(tmp_path / "x", files | {INFO: files[INFO].encode().replace(b"comment", b"caf\xe9")}))
    assert archive._store.rows("SELECT kind, file, line FROM ingest_log") == [("comment", INFO, 3)]
    assert (ert(archive), archive._store.values("SELECT algorithm FROM algorithms")) == ([30], ["Méthode"])


def test_only_the_dat_decides_a_hit(archive, tmp_path):
    files = coco_files([(1, 50, [(1, 1.2), (40, 0.9)])])
    files[TDAT] = HEADER + "1 1.2 1.2\n10 1.0 1.0\n20 0.5 0.5\n50 0.9 0.9\n"
    archive.ingest(write_folder(tmp_path / "x", files))
    assert ert(archive, 1.0) == [40]
    assert archive._store.values("SELECT best_error FROM error_at(10)") == [pytest.approx(1.0)]
    assert "files disagree" in archive._store.values("SELECT kind FROM ingest_log")


def test_a_run_that_goes_on_is_charged_its_first_hit(archive, tmp_path):
    archive.ingest(write_folder(tmp_path / "x", coco_files([(1, 999, THREE_RUNS[0][2]), *THREE_RUNS[1:]])))
    assert (ert(archive), archive._store.values("SELECT max(evaluations) FROM runs")) == ([30], [999])


def test_runs_of_one_file_listed_in_several_entries(archive, tmp_path):
    files = coco_files()
    files[INFO] = coco_files(THREE_RUNS[:1])[INFO] + coco_files(THREE_RUNS[1:])[INFO]
    archive.ingest(write_folder(tmp_path / "x", files))
    assert archive._store.rows("SELECT instance, evaluations FROM runs ORDER BY 1") == [(1, 10), (2, 30), (3, 20)]


def test_a_stray_info_file_is_noted(archive, tmp_path):
    archive.ingest(write_folder(tmp_path / "x", coco_files() | {"source/manual.info": "This is a manual."}))
    assert (ert(archive), archive._store.values("SELECT file FROM ingest_log")) == ([30], ["source/manual.info"])


def test_suite_rules(archive, tmp_path):
    archive.ingest(write_folder(tmp_path / "noisy", coco_files(function=101)))
    large = write_folder(tmp_path / "large", coco_files(dimension=80))
    with refused("give --suite"):
        archive.ingest(large)
    archive.ingest(large, suite="BBOB-largescale")
    with pytest.raises(KodkodError, match="names the suite bbob-mixint"):
        archive.ingest(write_folder(tmp_path / "m", coco_files(header="suite = 'bbob-mixint', ")), suite="bbob")
    assert archive._store.values("SELECT problem FROM problems ORDER BY 1") == [
        "bbob-largescale/1/80",
        "bbob-noisy/101/2",
    ]


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_a_tarball_cut_anywhere_is_refused(archive, tmp_path, mode):
    whole = write_tar(tmp_path / "whole.tar", coco_files(function=2) | coco_files(), mode).read_bytes()
    archive.ingest(write_folder(tmp_path / "x", coco_files(algorithm="B")))
    before = dump(archive)
    end = len(whole.rstrip(b"\0")) if mode == "w" else len(whole)
    for size in {*range(0, end, 512), *range(0, end, end // 15), end - 1}:
        (tmp_path / "cut.tar").write_bytes(whole[:size])
        with pytest.raises(KodkodError, match=r"cut\.tar"):
            archive.ingest(tmp_path / "cut.tar")
    assert dump(archive) == before


def test_limits_of_packed_files(archive, tmp_path, monkeypatch):
    deep = zipped(coco_files())
    for _ in range(4):
        deep = zipped({"inner.zip": deep})
    bomb = gzip.compress(bytes(1 << 20)) * 300
    write_folder(tmp_path, {"page.tgz": "<html>", "deep.zip": deep, "many.zip": zipped(coco_files()), "bomb.gz": bomb})
    monkeypatch.setattr(unpack, "RATIO_FROM_BYTES", 1 << 20)
    for name, cause in {"page.tgz": "a web page", "deep.zip": "levels deep", "bomb.gz": "unpacks to more"}.items():
        with refused(cause):
            archive.ingest(tmp_path / name)
    monkeypatch.setattr(unpack, "MAX_FILES", 2)
    with pytest.raises(KodkodError, match="limit of 2 files"):
        archive.ingest(tmp_path / "many.zip")


@pytest.mark.parametrize("style", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_files_read_as_the_standard_library_wrote_them(tmp_path, style):
    files = {"a": b"", "é/b": bytes(512), "long/" * 30 + "c": b"\xff" * 513, "d" * 100: b"x"}
    with tarfile.open(tmp_path / "x.tar", "w", format=style, pax_headers={"comment": "global"}) as packed:
        for name, data in files.items():
            for kind in (tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.REGTYPE):
                entry = tarfile.TarInfo(name)
                entry.type, entry.mtime = kind, 1.5 if style == tarfile.PAX_FORMAT else 1
                entry.name = name if kind == tarfile.REGTYPE else "other"
                entry.linkname = "e" * (100 if style == tarfile.USTAR_FORMAT else 200) * (kind == tarfile.SYMTYPE)
                entry.size = len(data) * (kind == tarfile.REGTYPE)
                packed.addfile(entry, io.BytesIO(data))
    assert {member.name: member.data for member in open_packs(tmp_path / "x.tar")[0].members()} == files


def test_workers_read_the_same(archive, tmp_path):
    packs = [write_tar(tmp_path / f"{name}.tgz", coco_files(algorithm=name)) for name in "AB"]
    with pytest.raises(KodkodError, match="no such file"):
        archive.ingest(*packs, tmp_path / "nothing", jobs=2)
    assert archive.ingest(packs, jobs=1)["outcome"].to_pylist() == ["unchanged"] * 2


def within(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def test_unnamed_solvers_are_told_apart_by_their_folders(archive, tmp_path):
    files = {}
    for folder, function in (("x/es_batch001of2", 1), ("x/es_batch002of2", 2), ("x/de", 1), ("y/de", 1), ("x/de 2", 1)):
        runs = THREE_RUNS[: 1 + ("de" in folder) + ("y" in folder)]
        files |= within(folder, coco_files(runs, "ALG", function))
    archive.ingest(write_folder(tmp_path / "exdata", files))
    counts = archive._store.rows("SELECT algorithm, count(*) FROM runs GROUP BY 1 ORDER BY 1")
    assert counts == [("x/de", 2), ("x/es", 2), ("y/de", 3)]


def test_a_partial_copy_adds_no_runs(archive, tmp_path):
    files = within("a", coco_files() | coco_files(function=2)) | within("backup/a", coco_files())
    assert archive.ingest(write_folder(tmp_path / "x", files))["records"].to_pylist() == [6]


@pytest.mark.parametrize(
    "damage", [lambda text: text.replace("1:10", "1;10"), lambda text: text.replace("DIM = 2, algId = 'B'", "DI")]
)
def test_a_damaged_index_refuses_all_of_its_algorithm_and_no_other(archive, tmp_path, damage):
    own = coco_files(algorithm="B") | coco_files(algorithm="B", function=2)
    files = within("a", coco_files()) | within("b", own | {INFO: damage(own[INFO])})
    with refused("b/exp_f1.info, line") as caught:
        archive.ingest(write_folder(tmp_path / "x", files))
    assert (len(caught.value.refusals), archive._store.values("SELECT DISTINCT algorithm FROM runs")) == (1, ["A"])


def test_data_files_without_their_index(archive, data, tmp_path):
    (pack,) = open_packs(data / "coco/archives/R-SHADE-10e2_Tanabe.tgz")
    files = {m.name: m.data for m in pack.members() if "_f1_" in m.name and m.suffix in (".dat", ".tdat")}
    archive.ingest(write_folder(tmp_path / "x", files), algorithm="bare")
    archive.ingest(pack.path)
    pairs = "SELECT list(ert) FROM ert WHERE function = 1 GROUP BY problem, target"
    assert all(a == pytest.approx(b) for a, b in archive._store.values(pairs))
    with refused("does not say how long its runs were"):
        archive.ingest(write_folder(tmp_path / "y", {n: text for n, text in files.items() if n.endswith(".dat")}))


def test_bare_data_files_are_named_by_their_start_and_refused_alone(archive, tmp_path):
    files = {
        f"bare/{name}_f1_DIM2{end}": coco_files()[file]
        for name in "XY"
        for end, file in ((".dat", DAT), (".tdat", TDAT))
    }
    files |= within("a", coco_files()) | {"new/Z_f1_DIM2.dat": "% f evaluations | g evaluations\n1 0 5\n"}
    with refused("no .info file lists new/Z_f1_DIM2.dat and names its suite"):
        archive.ingest(write_folder(tmp_path / "x", files))
    assert archive._store.rows("SELECT algorithm, ert FROM ert WHERE target = 1e-8 ORDER BY 1") == [
        (name, 30) for name in "AXY"
    ]
