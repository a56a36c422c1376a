"""The organisers' shifts and matrices. They have no licence, so they are fetched, and never shipped or stored."""

import functools
import os
import posixpath
import re
from typing import NamedTuple

import numpy as np

from ...errors import KodkodError
from ...progress import log
from ...schema.records import content_hash
from .definition import FUNCTIONS, WITH_HYBRIDS

URL = (
    "https://raw.githubusercontent.com/P-N-Suganthan/CEC2015-Learning-Based/"
    "244ce94f90a407fb928730d64734c3385670560c/cec15-c-code.zip"
)
SHA256 = "cc982e02b5804df0fe2cef3230680f29a2ae6338c904c61306212321ac8d62e1"
# Other CEC suites have files of the same names and shapes, so a user's copy is told by its numbers.
_SHIFTS_DIGEST = "d5c05e91e5d7dbbf"  # of the functions that every dimension has
_WHOLE_DIGESTS = {10: "222fd6fe79f2d5c0", 30: "7a7c66796dc26dc4"}
_SHIFT_LENGTH = 100


class Placement(NamedTuple):
    """Where a function's components lie, a row for each. `orders` are the permutations of hybrids, from 0."""

    shifts: np.ndarray
    biases: np.ndarray
    matrices: np.ndarray
    orders: np.ndarray


def _numbers(files: dict[str, bytes], name: str, *shape: int) -> np.ndarray:
    """The first numbers of a file; most hold more than is used."""
    if name not in files:
        raise KodkodError(f"it has no file {name}")
    try:
        return np.array(files[name].split()[: np.prod(shape)], float).reshape(shape)
    except ValueError as error:
        raise KodkodError(f"{name} is damaged or cut short") from error


def _placement(files: dict[str, bytes], function: int, dimension: int) -> Placement:
    count, shuffle = len(FUNCTIONS[function]), f"shuffle_data_{function}_D{dimension}.txt"
    unshuffled = np.tile(np.arange(dimension), (count, 1))
    orders = _numbers(files, shuffle, count, dimension) - 1 if function in WITH_HYBRIDS else unshuffled
    if (np.sort(orders) != unshuffled).any():
        raise KodkodError(f"{shuffle} is no permutation")
    return Placement(
        shifts=_numbers(files, f"shift_data_{function}.txt", count, _SHIFT_LENGTH),
        biases=_numbers(files, f"bias_{function}.txt", count) if count > 1 else np.zeros(1),
        matrices=_numbers(files, f"M_{function}_D{dimension}.txt", count, dimension, dimension),
        orders=orders.astype(int),
    )


def _verify(placements: dict[int, Placement], dimension: int) -> None:
    shifts = [(p.shifts.tolist(), p.biases.tolist()) for f, p in placements.items() if f not in WITH_HYBRIDS]
    if content_hash(shifts)[:16] != _SHIFTS_DIGEST:
        raise KodkodError("its files shift_data_*.txt and bias_*.txt are not those of the learning-based suite")
    expected = _WHOLE_DIGESTS.get(dimension)
    if expected and content_hash([[array.tolist() for array in p] for p in placements.values()])[:16] != expected:
        raise KodkodError(f"its files for {dimension} dimensions are not those of the learning-based suite")


@functools.cache
def _read(location: str, dimension: int) -> dict[int, Placement]:
    from ...loaders.files.packs import open_packs

    pattern = re.compile(rf"(^|/)((shift_data|bias)_\d+|(M|shuffle_data)_\d+_D{dimension})\.txt$")
    members = (member for pack in open_packs(location) for member in pack.members(lambda n: bool(pattern.search(n))))
    files = {posixpath.basename(member.name): member.data for member in members}
    defined = [function for function in FUNCTIONS if dimension > 2 or function not in WITH_HYBRIDS]
    placements = {function: _placement(files, function, dimension) for function in defined}
    _verify(placements, dimension)
    return placements


def _downloaded() -> str:
    from ...loaders.files.download import cache_folder, download

    try:
        target = cache_folder() / posixpath.basename(URL)
        if not target.exists():
            log.info("Downloading CEC 2015's data (2 MB) from its organisers.")
        return str(download(URL, target, SHA256))
    except (KodkodError, OSError) as error:
        cause = error.message if isinstance(error, KodkodError) else error
        raise KodkodError(
            f"CEC 2015 needs its organisers' data: {cause}\nGet {URL} elsewhere, and give its path in KODKOD_CEC2015"
        ) from error


def placement_of(function: int, dimension: int) -> Placement:
    given = os.environ.get("KODKOD_CEC2015")
    location = os.path.abspath(os.path.expanduser(given)) if given else _downloaded()
    try:
        return _read(location, dimension)[function]
    except KodkodError as error:
        raise KodkodError(
            f"cannot take CEC 2015's data from {given or location}: {error.message}. KODKOD_CEC2015 names a folder "
            "or packed file with the official input_data; without it, that is downloaded"
        ) from error
