"""Reading reference figures, and finding a result's rows."""

import csv


def reference(data, name):
    """The rows of a file, with numbers as floats."""

    def parsed(text):
        try:
            return float(text)
        except ValueError:
            return text or None

    with (data / "reference" / name).open() as file:
        return [{column: parsed(text) for column, text in row.items()} for row in csv.DictReader(file)]


def keyed(table, *columns):
    return {tuple(row[c] for c in columns) if columns[1:] else row[columns[0]]: row for row in table.to_pylist()}
