"""One DuckDB file for black-box optimisation experiments and their analyses."""

__version__ = "0.1.0"
