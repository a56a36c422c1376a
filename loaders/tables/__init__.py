"""Users' own tables of runs, ERT, samples and features."""
