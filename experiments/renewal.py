"""How far a `--replace` of the user's own code has got.

It makes everything again, and the new results look just like the old. So the archive lists them until it ends.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..archive.connection import Connection
from ..archive.parts import forget_parts, save_parts, saved_parts, unpacked
from ..archive.store import Store
from ..progress import log
from ..schema.records import content_hash
from .landing import Rules
from .problems import Instance

_STAGE = "replace"


class Renewal:
    """`command` and `instances` tell one command from another. `rules` are those to work by."""

    def __init__(self, store: Store, instances: Iterable[Instance], command: Any, rules: Rules, is_users: bool) -> None:
        problems = [(repr(one.problem), one.number) for one in instances if is_users]
        self.store, self.work_id = store, content_hash(_STAGE, problems, command)
        parts = saved_parts(store, self.work_id, _STAGE) if is_users and store.exists and not rules.append else {}
        self.earlier = {key for blob in parts.values() for key in unpacked(blob)["keys"].tolist()}
        self.rules = Rules(replace=True, same_code=rules.same_code) if self.earlier else rules
        self.is_on = is_users and self.rules.replace
        if self.earlier:
            log.warning(
                "Going on with the interrupted --replace. If files that your code reads have changed since, "
                "give --replace once more when it has ended."
            )

    def keeps(self, key: Any) -> bool:
        """Whether a result that the archive has may stay. A fingerprint cannot see the files that code reads."""
        return not self.is_on or key in self.earlier

    def note(self, connection: Connection, keys: list[Any]) -> None:
        """In the transaction that stores them."""
        if self.is_on and keys:
            query = "SELECT count(*) FROM partial_results WHERE work_id = ?"
            ((part,),) = connection.execute(query, [self.work_id]).fetchall()
            save_parts(connection, self.work_id, _STAGE, {part: {"keys": np.array(keys)}})

    def end(self) -> None:
        if self.is_on and self.store.exists:
            with self.store.write() as connection:
                forget_parts(connection, self.work_id)
