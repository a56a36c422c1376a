"""Runs grouped by the values of some settings, in place of their algorithms."""

from dataclasses import dataclass, replace

from ...archive.scope import Scope
from ...archive.store import Store
from ...errors import KodkodError
from ...progress import listing
from ...schema.sql import literal

# A run that kodkod made has its own settings, and a loaded one has those of its algorithm in its source.
_WITH_SETTINGS = """(SELECT r.*, coalesce(algorithm_settings, settings) AS settings
    FROM {} r JOIN algorithms USING (source_id, algorithm))"""


def _value(setting: str) -> str:
    pointer = "/" + setting.replace("~", "~0").replace("/", "~1")
    return f"json_extract_string(settings, {literal(pointer)})"


@dataclass(frozen=True)
class BySetting(Scope):
    """Its runs are those that have all the `settings`, under names such as `step=0.1`."""

    settings: tuple[str, ...] = ()

    @classmethod
    def within(cls, scope: Scope, settings: list[str]) -> "BySetting":
        return cls(**vars(scope), settings=tuple(settings))

    @property
    def labelled(self) -> str:
        """SQL for those runs, with their `settings` and their `label`."""
        label = " || ', ' || ".join(f"{literal(name + '=')} || {_value(name)}" for name in self.settings)
        return f"(SELECT *, {label} AS label FROM {_WITH_SETTINGS.format(super().runs)} WHERE label NOT NULL)"

    @property
    def runs(self) -> str:
        return f"(SELECT * EXCLUDE (settings, label) REPLACE (label AS algorithm) FROM {self.labelled})"

    # Stored and imported ERT are by algorithm, and so of no use here.
    @property
    def has_whole_problems(self) -> bool:
        return False

    @property
    def has_imported(self) -> bool:
        return False

    def names(self, store: Store) -> list[str]:
        numbers = ", ".join(f"min(try_cast({_value(name)} AS DOUBLE))" for name in self.settings)
        return store.values(f"SELECT label FROM {self.labelled} GROUP BY label ORDER BY {numbers}, label")


def having_settings(store: Store, scope: Scope, settings: list[str]) -> tuple[Scope, list[str]]:
    """The scope of the algorithms whose runs have the settings, and remarks on what is left out or pooled."""
    labelled, everything = BySetting.within(scope, settings).labelled, _WITH_SETTINGS.format(scope.runs)
    names = store.values(f"SELECT DISTINCT algorithm FROM {labelled} ORDER BY 1") if settings else []
    if not names:
        held = store.values(f"SELECT DISTINCT unnest(json_keys(settings)) FROM {everything} ORDER BY 1")
        raise KodkodError(f"no runs here have the setting {listing(settings)}; they have {listing(held, 20) or 'none'}")
    notes = []
    if lacking := store.values(
        f"SELECT DISTINCT algorithm FROM {scope.runs} ANTI JOIN {labelled} USING (run_id) ORDER BY 1"
    ):
        notes.append(f"Left out the runs that lack the setting {listing(settings)}: those of {listing(lacking)}.")
    if mixed := store.values(f"""
        SELECT DISTINCT label FROM {labelled} GROUP BY label, problem
        HAVING count(DISTINCT (algorithm, settings)) > 1 ORDER BY 1"""):
        notes.append(f"These pool runs that differ in their algorithm or in other settings: {listing(mixed)}.")
    return replace(scope, algorithms=tuple(names)), notes
