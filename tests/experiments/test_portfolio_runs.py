import pytest
from core.logs import store_runs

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
