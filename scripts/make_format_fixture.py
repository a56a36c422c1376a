"""Save a small archive of the current format, with every table filled, for later releases to open."""

import contextlib
import io
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import kodkod
from kodkod.analyses.jobs import Job
from kodkod.cli.demo import LOGS
from kodkod.papers.sampling_effects.published import SOURCES
from kodkod.schema.tables import FORMATS

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "formats"
TABLES = {
    "hits.csv": "algorithm,function,dimension,run,target,hit,evaluations,remark\nH,f,2,1,1e-8,7,9,x\n",
    "ert.csv": "algorithm,function,dimension,target,ert\nE,f,2,1e-8,12.5\n",
    "features.csv": "function,dimension,instance,feature,value\nf,2,1,ic.h.max,0.5\n",
}


def interrupted(number: int) -> dict[str, np.ndarray]:
    if number:
        raise KeyboardInterrupt
    return {"part": np.zeros(1)}


def fill(archive: kodkod.Archive, scratch: Path) -> None:
    demo = kodkod.open(scratch / "demo.duckdb")
    demo.ingest(LOGS)
    chosen: dict[str, Any] = {"functions": "1-3,5-12,21", "dimensions": 2, "instances": "1-5"}
    demo.export(scratch / "part", title="A sample of the format", **chosen)
    archive.merge(scratch / "part")
    archive.run("bbob", algorithms="scipy:COBYLA", budget=50, **chosen)
    # The sampling-effects tables can only be filled under that paper's names; the figures mean nothing.
    for old, new in zip(
        archive._store.values("SELECT algorithm FROM algorithms ORDER BY 1"), [f"_{n}" for n in SOURCES], strict=True
    ):
        archive.rename(old, new)
    for name in SOURCES:
        archive.rename(f"_{name}", name)
    archive.sample("bbob", size="25d", **chosen)
    archive.features("core-unit")
    archive.summarize()
    archive.summarize(budget="100d", name="fixed-budget")
    archive.summarize(measure="anytime", budget="100d", name="anytime")
    archive.portfolio()
    archive.validate_selector(folds=2)
    archive.bootstrap_selector(resamples=5, folds=2, trees=3)
    function = kodkod.Function(lambda x: float(x @ x), name="bowl", bounds=(-1, 2), dimension=2)
    for model in ("schedule", "pairwise-forest"):
        archive.train_selector(model, trees=3, name=model)
        archive.recommend(function=function, selector=model, resamples=5)
    archive.suite("clusters", size=10)
    archive.suite("dominating", size=11, repeats=2, name="graph")
    archive.compare("graph", ranking="ert")
    archive.reproduce_selector(
        algorithms=list(SOURCES)[:3], run=False, suite="bbob", dimensions=2, feature_set="core-unit"
    )
    archive.reproduce_sampling_effects(size="25d", resamples=3, trees=2, **chosen)
    for name, text in TABLES.items():
        (scratch / name).write_text(text)
        archive.ingest(scratch / name)
    (scratch / "auc.csv").write_text("algorithm,function,dimension,auc\nS,f,2,0.5\n")
    archive.ingest(scratch / "auc.csv", columns={"score": "auc"}, direction="max")
    with contextlib.suppress(KeyboardInterrupt):
        list(Job(archive._store, {}, work_id="unfinished").map(interrupted, [(0,), (1,)], 2, "stage"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        archive = kodkod.open(scratch / "archive.duckdb")
        fill(archive, scratch)
        archive.export(scratch / "folder")
        with tarfile.open(FOLDER / f"{FORMATS[-1]}.tar.xz", "x:xz") as tar:
            for path in [archive.path, *sorted((scratch / "folder").iterdir())]:
                entry = tarfile.TarInfo(path.relative_to(scratch).as_posix())  # with no owner or date
                entry.size = path.stat().st_size
                tar.addfile(entry, io.BytesIO(path.read_bytes()))


if __name__ == "__main__":
    main()
