import pytest
from core.logs import store_runs
from refusals import refused

from kodkod import KodkodError

ONE = {"functions": 2, "dimensions": 2, "instances": 1, "budget": 10}


def test_a_portfolio_stands_for_its_members_but_never_for_code(archive):
    store_runs(archive, algorithm="scipy:Powell")
    archive.portfolio(name="best")
    assert archive.run("bbob", algorithms="best", **ONE)["algorithm"].to_pylist() == ["scipy:Powell"]
    archive.rename("scipy:Powell", "this:s")
    archive.portfolio(name="best")
    with pytest.raises(KodkodError, match="names code to import"):
        archive.run("bbob", algorithms="best", **ONE)


def test_the_dimension_defaults_to_the_only_one_that_the_archive_has(archive):
    archive.sample("bbob", functions=1, dimensions=3, instances=1, size=10)
    archive.run("bbob", algorithms="scipy:Powell", functions=1, instances=1, budget=10)
    assert archive._store.values("SELECT problem FROM runs") == ["bbob/1/3"]
    store_runs(archive)
    with refused("--dimensions: 2, 3"):
        archive.sample("bbob")
