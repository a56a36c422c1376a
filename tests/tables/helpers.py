"""Small tables of each kind, and reading them without an archive."""

import json

from kodkod.errors import KodkodError
from kodkod.loaders.files.packs import open_packs
from kodkod.loaders.reading import make_options, read

HITS = """algorithm,suite,function,dimension,run,target,hit,evaluations
A,bbob,1,2,1,1e-8,10,12
A,bbob,1,2,2,1e-8,3000,3000
A,bbob,1,2,3,1e-8,,20
"""
TRAJECTORIES = """algorithm,suite,function,dimension,instance,run,evaluations,error
A,bbob,1,2,1,1,1,50.5
A,bbob,1,2,1,1,10,1e-9
A,bbob,1,2,1,2,1,7.25
A,bbob,1,2,1,2,10,0.5
A,bbob,1,2,1,2,30,0
A,bbob,1,2,1,3,1,9
A,bbob,1,2,1,3,10,2.5
A,bbob,1,2,1,3,20,4
"""
FINAL = """algorithm,function,dimension,seed,evaluations,value
A,sphere,3,11,100,0.25
A,sphere,3,12,100,1.5
B,sphere,3,11,100,-2.75
"""
ERT = """algorithm,suite,function,dimension,target,ert
A,bbob,1,2,0.1,12.5
A,bbob,1,2,1e-05,inf
B,bbob,2,5,0.1,4000
"""
SAMPLE = """suite,function,instance,x1,x2,y
bbob,1,3,0.5,-1.25,3.5
bbob,1,3,-4.5,2.75,1200.5
bbob,1,3,1.5,0.125,-7.25
"""
WIDE = """suite,fid,iid,dim,repeat,cluster,ic.h.max,nbc.nn_nb.cor
bbob,1,1,5,1,7,0.5,-0.25
bbob,1,1,5,2,7,0.75,
cec2017,5,1,10,1,3,0.125,0.375
"""
LONG = """suite,function,instance,dimension,feature,value
bbob,1,1,5,ic.h.max,0.5
bbob,1,1,5,own,12.25
bbob,2,1,5,ic.h.max,0.75
"""
NEVERGRAD = """\
loss,elapsed_budget,error,seed,name,rotation,num_blocks,noise_level,dimension,budget,num_workers,optimizer_name
0.5,40,,-1,sphere,False,1,0.2,3,40,1,DE
-1.5,12,TypeError,7,sphere,True,1,0.2,3,40,1,DE
,,ValueError,8,cigar,False,2,0,4,40,1,CMA
"""


def log_lines(losses, optimizer="DE", session="s", start=0, **more):
    """Lines as ParametersLogger writes them."""
    shared = {"#parametrization": "Array{(2,)}", "#optimizer": optimizer, "#session": session}
    point = {"0": [0.5, 1.0], "0#sigma": 1.0}
    records = (shared | {"#num-tell": n, "#loss": loss} | point | more for n, loss in enumerate(losses, start))
    return "".join(json.dumps(record) + "\n" for record in records)


LOG = log_lines([4.5, 6.0, 1.25]) + log_lines([3.5, 0.5], "CMA")
TABLES = {
    "hits": HITS, "trajectories": TRAJECTORIES, "final": FINAL, "ert": ERT, "sample": SAMPLE,
    "wide": WIDE, "long": LONG, "nevergrad": NEVERGRAD,
}  # fmt: skip


def write(folder, text, name="t.csv"):
    path = folder / name
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def source_of(path, format=None, **options):
    (reading,) = read(open_packs(path)[0], format, make_options(format, options))
    if isinstance(reading, KodkodError):
        raise reading
    return reading.source


def contents(source):
    """Everything that a source would store, in a form that compares."""
    runs = [source.runs.table, source.runs.trajectories, source.runs.recorded_hits] if source.runs else []
    tables = [sorted(map(str, t.to_pylist())) for t in (*runs, source.ert, source.features) if t is not None]
    samples = [(s.problem, s.instance, s.design.x.tolist(), s.y.tolist()) for s in source.samples]
    return source.format, tables, samples


def column(source, name):
    return source.runs.table[name].to_pylist()


def kinds(source):
    return {note.kind for note in source.log}


def rows(archive, query):
    return [tuple(row.values()) for row in archive.query(query).to_pylist()]
