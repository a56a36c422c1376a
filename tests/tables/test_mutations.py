"""Damaged tables end in a refusal, or in rows that the text supports and the archive finds sound."""

import os
import random
import re

import pytest
from storing import add_source
from tables.helpers import LOG, TABLES, source_of, write
from tables.test_tabular import as_parquet

from kodkod.archive.connection import blank, transaction
from kodkod.archive.integrity import faults
from kodkod.errors import KodkodError
from kodkod.loaders.text.table import read_table

CASES = int(os.environ.get("KODKOD_MUTATIONS", "150"))
STORED = CASES // 50
WORDS = ["", "0", "-1", "1e400", "-inf", "nan", "1e18", "0.5", "x", '"', "\0", "\n", "é", "a/b", "null", "[]", "9" * 30]
TEXTS = TABLES | {"log": LOG}


def mutated(text, rng):
    parts = re.split(r"([,\n]|: )", text)
    lines = text.splitlines(keepends=True)
    place, line = rng.randrange(len(parts)), rng.randrange(len(lines))
    choices = [
        "".join([*parts[:place], rng.choice(WORDS), *parts[place + 1 :]]),
        "".join([*parts[: place // 2 * 2], rng.choice(WORDS), *parts[place // 2 * 2 + 1 :]]),
        "".join([*parts[:place], rng.choice(parts), *parts[place + 1 :]]),
        text[: rng.randrange(len(text)) + 1],
        "".join(lines[:line] + lines[line + 1 :]) or text,
        "".join([*lines, lines[line]]),
    ]
    return rng.choices(choices, [2, 6, 3, 1, 1, 1])[0] or text


def measured(source):
    """The real numbers that a source would store."""
    found = [number for sample in source.samples for number in (*sample.y, *sample.design.x.ravel())]
    runs = [source.runs.table, source.runs.trajectories] if source.runs else []
    for table in (*runs, source.ert, source.features):
        for name in {"best_value", "best_error", "ert", "value"} & set(table.column_names if table else ()):
            found += table[name].to_pylist()
    return {number for number in found if number is not None and number == number}


def written(text):
    return {float(word) for word in re.findall(r"-?(?:inf|\d+\.?\d*(?:e-?\d+)?)", text)}


@pytest.mark.parametrize("name", TEXTS)
def test_text(tmp_path, name):
    rng, loaded = random.Random(name), []
    format = source_of(write(tmp_path, TEXTS[name])).format.removesuffix("-table")
    for case in range(CASES):
        text = mutated(TEXTS[name], rng)
        text = mutated(text, rng) if case % 3 == 0 else text
        try:
            loaded.append(source_of(write(tmp_path, text), format if case % 2 else None))
        except KodkodError:
            continue
        assert measured(loaded[-1]) <= written(text), text
    assert CASES / 20 < len(loaded) < CASES
    with blank() as connection:
        for source in loaded[:STORED]:
            try:
                with transaction(connection):
                    add_source(connection, source, "replace")
            except KodkodError as error:
                assert "the archive" in str(error)
        assert not faults(connection)


def test_bytes(tmp_path):
    rng, refused = random.Random(1), 0
    for _ in range(CASES):
        text = rng.choice(list(TEXTS.values()))
        data = bytearray(as_parquet(text) if text != LOG and rng.random() < 0.5 else text.encode())
        data[rng.randrange(len(data))] = rng.randrange(256)
        for read in (source_of, read_table):
            try:
                read(write(tmp_path, data))
            except KodkodError:
                refused += 1
    assert 0 < refused < 2 * CASES
