"""The loader of a home-made log, as a user would write it."""

import numpy as np

from kodkod.loaders.text.decoding import decode
from kodkod.schema.records import Problem, Source
from kodkod.schema.runs import Points, build_runs


class MyLoader:
    """One run per .log file: a line `algorithm function dimension`, then lines `evaluations error`."""

    OPTIONS = ("algorithm",)

    def load(self, pack, options):
        for file in pack.members(lambda name: name.endswith(".log")):
            title, *lines = decode(file.data, file.name).splitlines()
            algorithm, function, dimension = title.split()
            problems = [Problem("bbob", int(function), int(dimension))]
            evaluations, error = np.loadtxt(lines, ndmin=2, unpack=True)
            points = Points(run=np.zeros(len(error)), evaluations=evaluations, error=error)
            runs = build_runs(
                problems, [0], algorithm=options.algorithm or algorithm, resolution="improvements", points=points
            )
            yield Source(file.name, "my-log", pack.digest([file.name]), problems, runs)
