"""Some fields of a file with one JSON object per line, as columns."""

import json
import re
from codecs import BOM_UTF8
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import KodkodError
from ...schema.records import Note
from ..files.unpack import Member
from .decoding import check_utf8
from .table import Labels, Row, doubles, labels_of

_BLOCK = 1 << 22
_HUGE = 1e308


class JsonLines:
    """The objects of a file. A last line that breaks off, as a killed process leaves it, is passed over."""

    def __init__(self, member: Member, fields: pa.Schema) -> None:
        check_utf8(member)
        self.member, self.fields = member, fields
        self.log: list[Note] = []
        self.data = member.data.removeprefix(BOM_UTF8)
        if b"\r" in self.data:
            self.data = re.sub(rb"\r\n?", b"\n", self.data)
        self.lines, self.starts, self.ends = self._find_lines()
        self.is_cut = len(self.lines) > 1 and self.ends[-1] == len(self.data) and self._fault(-1) is not None
        if self.is_cut:
            self.note("cut short", "passed over the last line, which breaks off", -1)
            self.lines, self.starts, self.ends = self.lines[:-1], self.starts[:-1], self.ends[:-1]
        self.table = self._parse()

    def _find_lines(self) -> tuple[np.ndarray, ...]:
        """The number, start and end of each line that is not blank."""
        if not self.data or self.data.isspace():
            raise KodkodError(f"{self.member.name} is empty")
        data = np.frombuffer(self.data, np.uint8)
        ends = np.r_[np.flatnonzero(data == ord("\n")), len(data)]
        starts = np.r_[0, ends[:-1] + 1]
        filled = ends > starts
        for n in np.flatnonzero(filled)[data[starts[filled]] != ord("{")]:
            filled[n] = not self.data[starts[n] : ends[n]].isspace()
        return np.flatnonzero(filled) + 1, starts[filled], ends[filled]

    def _parse(self) -> pa.Table:
        from pyarrow import json as arrow_json

        for row in np.flatnonzero(np.frombuffer(self.data, np.uint8)[self.starts] != ord("{")).tolist():
            if fault := self._fault(row):
                raise self.refuse(fault, row)
        block = min(2**31 - 1, max(_BLOCK, 2 * int((self.ends - self.starts).max())))
        try:
            table = arrow_json.read_json(
                pa.BufferReader(self._strict()),
                arrow_json.ReadOptions(use_threads=False, block_size=block),
                arrow_json.ParseOptions(explicit_schema=self.fields, unexpected_field_behavior="ignore"),
            )
            table.validate(full=True)
            if len(table) == len(self.lines):
                return table
            cause = "it must have one object per line"
        except pa.ArrowException as error:
            cause = str(error)[:200]
        for row in range(len(self.lines)):
            if fault := self._fault(row):
                raise self.refuse(fault, row)
        raise self.refuse(f"it cannot be read as lines of JSON ({cause})")

    def _strict(self) -> pa.Buffer:
        """The lines with a huge number for Python's NaN and Infinity, which not every Arrow release reads."""
        data: Any = memoryview(self.data)[: self.ends[-1]]
        for word in (b"NaN", b"Infinity"):
            if word in self.data:
                data = re.sub(word + rb"(?=\s*[,\]}])", b"%g" % _HUGE, data)
        return pa.py_buffer(data)

    def _fault(self, row: Row) -> str | None:
        try:
            record = json.loads(self.data[self.starts[row] : self.ends[row]].decode())
        except (ValueError, RecursionError) as error:
            return f"each line must be one JSON object ({getattr(error, 'msg', error)}); mend or remove this one"
        if not isinstance(record, dict):
            return "each line must be one JSON object; mend or remove this one"
        for field in self.fields:
            kinds, noun = ((str,), "text") if field.type == pa.string() else ((int, float), "a number")
            if (value := record.get(field.name)) is not None and type(value) not in kinds:
                return f"{field.name} is {json.dumps(value)[:60]}, but must be {noun}; mend or remove that line"
        return None

    def record(self, row: Row) -> dict[str, Any]:
        """The whole object of one row."""
        if fault := self._fault(row):
            raise self.refuse(fault, row)
        return dict(json.loads(self.data[self.starts[row] : self.ends[row]]))

    def numbers(self, name: str) -> np.ndarray:
        """NaN where the field is absent or not finite."""
        values = doubles(self.table[name])
        values[abs(values) >= _HUGE] = np.nan
        return values

    def labels(self, *names: str) -> Labels:
        """The text in the first of these fields that each row has."""
        return labels_of(pc.coalesce(*(self.table[name] for name in names), ""))

    def absent(self, name: str) -> np.ndarray:
        return self.table[name].is_null().to_numpy()

    def refuse(self, message: str, row: Row | None = None) -> KodkodError:
        return KodkodError(f"{self.member.name}{'' if row is None else f', line {self.lines[row]}'}: {message}")

    def forbid(self, bad: np.ndarray, message: str) -> None:
        if bad.any():
            raise self.refuse(message, bad.argmax())

    def note(self, kind: str, message: str, row: Row | None = None) -> None:
        self.log.append(Note(kind, message, self.member.name, None if row is None else int(self.lines[row])))
