"""Damaged logs end in a sound archive or a clear refusal, never in a crash."""

import json
import os
import random

import pytest
from core.logs import coco_files, write_folder, write_tar

from kodkod import KodkodError

RUN = {"instance": 1, "evals": 9, "best": {"evals": 4, "y": 0.5}}
INDEX = {"function_id": 1, "function_name": "Sphere", "maximization": False, "algorithm": {"name": "A"}}
VALID = {
    "coco": coco_files(header="suite = 'bbob', data_format = 'bbob-new2', "),
    "ioh": {
        "IOHprofiler_f1.json": json.dumps(
            INDEX | {"scenarios": [{"dimension": 2, "path": "a.dat", "runs": [RUN] * 2}]}
        ),
        "a.dat": "evaluations raw_y\n1 7.0\n4 0.5\n9 3.0\n" * 2,
    },
    "old ioh": {
        "a.info": "suite = 'PBO', funcId = 1, DIM = 3, algId = 'A'\n%\na.dat, 1:9|3.0, 2:9|3.0\n",
        "a.dat": '"function evaluation" "current f(x)" "best-so-far f(x)"\n1 2.0 2.0\n5 3.0 3.0\n' * 2,
    },
}
SPLINTERS = [
    b"",
    b"\n",
    b"\0",
    b"-",
    b"%",
    b",",
    b'"',
    b" nan ",
    b" inf ",
    b"e999",
    b"9" * 15,
    b"9" * 30,
    b"\xff",
    b"[",
    b"0",
]


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        data[start : start + rng.choice([0, 0, 1, 1, 5, 60, 10**6])] = rng.choice(SPLINTERS)
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [*VALID, "tar"])
def test_mutated_logs(archive, tmp_path, kind):
    rng, refused = random.Random(kind), 0
    packed = write_tar(tmp_path / "valid.tar", VALID["coco"], "w").read_bytes().rstrip(b"\0") + bytes(1536)
    with archive._store.hold(write=True, creating=True):
        for case in range(int(os.environ.get("KODKOD_MUTATIONS", 60))):
            files = dict(VALID.get(kind, {"a.tar": packed}))
            name = rng.choice(sorted(files))
            files[name] = mutate(files[name] if kind == "tar" else files[name].encode(), rng)
            try:
                archive.ingest(write_folder(tmp_path / str(case), files), algorithm=str(case))
            except KodkodError as error:
                refused += 1
                assert str(tmp_path / str(case)) in str(error)
                assert "cannot store" not in str(error)
    assert refused > 0
    assert archive._store.values("SELECT count(*) FROM sources")[0] > 0
    assert archive.check().to_pylist() == []
