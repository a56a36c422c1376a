"""Damaged files and odd names are refused, or read as what they hold; nothing crashes."""

import io
import random
import zipfile

import numpy as np
import openpyxl
import pytest
import scipy.io
from cec.helpers import MARKS, errors, finals, matrix, outcomes, text, write

E = errors()
TEXTS = {
    "official": text(E),
    "transposed": text(E.T, "\t"),
    "labelled": text(
        [["FEs", *(f"Run {n}" for n in range(51))], *([m, *r] for m, r in zip(MARKS, E, strict=True))], ","
    ),
    "final": text(E[-1:].T),
}
NOISE = [b"", b"\n", b" ", b",", b";", b"\t", b"\0", b"\xff", b'"', b"-", b"e", b"e999", b"nan", b"x", b".", b"\r"]


def mutated(data, rng):
    at = rng.randrange(len(data))
    lines = data.splitlines(keepends=True)
    line = rng.randrange(len(lines))
    return rng.choice(
        [
            data[:at] + rng.choice(NOISE) + data[at + rng.randrange(3) :],
            data[:at] + rng.choice(NOISE) + data[at + rng.randrange(3) :],
            data[:at],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
        ]
    )


@pytest.mark.parametrize("form", TEXTS)
def test_damage_never_shifts_the_other_runs(tmp_path, form):
    rng, path, loaded = random.Random(form), tmp_path / "A_5_10.txt", 0
    expected, marks = (E[-1:], MARKS[-1:]) if form == "final" else (E, MARKS)
    for _ in range(300):
        path.write_bytes(mutated(TEXTS[form].encode(), rng))
        sources, refusals = outcomes(path)
        assert len(sources) + len(refusals) == 1
        for source in sources:
            loaded += 1
            stated = source.runs.checkpoints["evaluations"].to_pylist()[0] if form == "labelled" else marks
            if stated != marks:  # labels say at which checkpoints the rows stand, also if one is changed or lost
                assert len(set(stated) - set(marks)) <= 1
                continue
            runs = [tuple(run) for run in matrix(source, marks).T]
            assert len(set(runs) - set(map(tuple, expected.T))) <= 2  # a split number spoils two final values
            assert len(runs) == 51 or "run count" in {note.kind for note in source.log}
    assert loaded


@pytest.mark.parametrize("suffix", ["mat", "xlsx"])
def test_damaged_binary_files(tmp_path, suffix):
    stream, rng, path = io.BytesIO(), random.Random(suffix), tmp_path / f"A_5_10.{suffix}"
    if suffix == "mat":
        scipy.io.savemat(stream, {"data": E}, do_compression=True)
    else:
        book = openpyxl.Workbook()
        for row in E.tolist():
            book.active.append(row)
        book.save(stream)
    for _ in range(100):
        path.write_bytes(mutated(stream.getvalue(), rng))
        sources, refusals = outcomes(path)
        assert refusals or np.array_equal(matrix(sources[0]), E)


def test_a_workbook_that_fails_its_checksum(tmp_path):
    book, stream, path = openpyxl.Workbook(), io.BytesIO(), tmp_path / "A_5_10.xlsx"
    for row in E.tolist():
        book.active.append(row)
    book.save(stream)
    with zipfile.ZipFile(stream) as packed, zipfile.ZipFile(path, "w") as stored:
        for name in packed.namelist():
            stored.writestr(name, packed.read(name))
    value = str(E[-1, 0]).encode()
    path.write_bytes(path.read_bytes().replace(value[:5], b"0.001"))
    assert "is damaged" in "".join(outcomes(path)[1])


def test_any_name_gives_a_problem_of_the_suite_or_a_refusal(tmp_path):
    rng, pieces = random.Random(0), [*"_-( FDd#.²", "10", "30", "5", "0", "111", "DE", "dim", "9" * 25, "_", "_10"]
    for n in range(300):
        path = write(
            tmp_path / str(n) / ("A" + "".join(rng.choices(pieces, k=rng.randrange(7))) + ".txt"), TEXTS["official"]
        )
        sources, refusals = outcomes(path, rng.choice(["cec2017", "cec2014", "cec2021", "cec2024"]))
        assert refusals or np.array_equal(*finals(sources[0]).values(), E[-1])
        assert all(1 <= problem.function <= 30 for source in sources for problem in source.problems)
