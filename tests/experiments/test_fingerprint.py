"""A fingerprint changes with what code does, and with nothing else."""

import functools
import subprocess
import sys

import numba
import numpy as np
import pytest

from kodkod.experiments.fingerprint import fingerprint


def defined(source):
    names = {"__name__": "__main__", "np": np, "numba": numba, "functools": functools}
    exec(source, names)
    return names["f"]


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): return x * NUMBER",
        "def f(x, scale=NUMBER): return x * scale",
        "SCALE = NUMBER\ndef f(x): return x * SCALE",
        "SHIFT = np.arange(9000) * NUMBER\ndef f(x): return x - SHIFT",
        "OPTIONS = {'a': [NUMBER]}\ndef f(x): return [x * a for a in OPTIONS['a']]",
        "def g(x): return f(x) * NUMBER\ndef f(x): return g(x)",
        "def make(scale): return lambda x: x * scale\nf = make(NUMBER)",
        "f = functools.partial(np.multiply, NUMBER)",
        "@numba.njit\ndef f(x): return x * NUMBER",
        "class C:\n def __init__(self, a): self.a = a\n def __call__(self, x): return x * self.a\nf = C(NUMBER)",
        "class C:\n def g(self): return NUMBER\nclass D(C):\n def h(self, x): return self.g()\nf = D().h",
        "class C:\n @functools.cached_property\n def a(self): return NUMBER\n def g(self, x): self.a\nf = C().g",
        "class C(dict):\n __getattr__ = dict.__getitem__\nC = C(a=NUMBER)\ndef f(x): return C.a * x",
        "class C(tuple):\n def g(self): return NUMBER\nc = C()\ndef f(x): return c.g()",
        "import kodkod\ng = kodkod.Function(lambda x: NUMBER, name='g', bounds=(0, 1))\ndef f(x): return g(x)",
        "import types\nA = types.SimpleNamespace(g=lambda: NUMBER)\ndef h(a): return a.g()\ndef f(x): return h(A)",
        "import argparse\nA = argparse.Namespace(a=NUMBER)\ndef f(x): return dict(**vars(A))",
        "@np.vectorize\ndef g(x): return NUMBER\ndef f(x): return g(x)",
        "@functools.singledispatch\ndef g(x): pass\ng.register(int, lambda x: NUMBER)\ndef f(x): return g(x)",
        "def f(x): return f.a\nf.a = NUMBER",
        "from scipy.stats import norm\nf = norm(0, NUMBER).logpdf",
        "f = np.array([1, NUMBER]).dot",
        "import pandas\nDATA = pandas.DataFrame({'a': [NUMBER]})\ndef f(x): return DATA.a * x",
    ],
)
def test_a_fingerprint_follows_code_and_values_but_not_layout(source):
    one, other = (source.replace("NUMBER", number) for number in "23")
    assert fingerprint(defined(one)) == fingerprint(defined(f"# a remark\n\n{one}")) != fingerprint(defined(other))


def test_docstrings_and_generators_are_no_part_of_a_fingerprint():
    source = "rng = np.random.default_rng()\ndef f(x):\n {}\n return rng.random() or None"
    assert fingerprint(defined(source.format(""))) == fingerprint(defined(source.format('"Noise."')))


STEADY = """
import argparse, logging, os, pathlib, tempfile, threading, time
from scipy.stats import norm
HERE, STARTED, FOLDER = pathlib.Path(__file__).parent, time.time(), tempfile.mkdtemp(dir=".")
ARGUMENTS, LOCK, PRIOR = argparse.Namespace(scale=2, task=os.getpid()), threading.Lock(), norm(0, 2)
def f(x):
    from package import late
    with LOCK:
        logging.getLogger().info("%s", [HERE / "data", time.time() - STARTED, FOLDER, {"a", "b", "c"}])
    return ARGUMENTS.scale * norm.logpdf(x) + PRIOR.logpdf(x) + late.g(x)
"""


def test_another_process_and_folder_give_the_same_fingerprint_until_a_late_import_changes(tmp_path):
    def made_in(folder, number):
        (folder / "package").mkdir(parents=True)
        (folder / "model.py").write_text(STEADY)
        (folder / "package" / "late.py").write_text("from .later import g")
        (folder / "package" / "later.py").write_text(f"def g(x): return {number}")
        script = "import model; from kodkod.experiments.fingerprint import *; print(fingerprint(model.f))"
        return subprocess.check_output([sys.executable, "-c", script], cwd=folder)

    assert made_in(tmp_path / "a", 1) == made_in(tmp_path / "b", 1) != made_in(tmp_path / "c", 2)
