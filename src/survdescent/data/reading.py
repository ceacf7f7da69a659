"""What a user says about a cohort file, whether in options, in a config file or through a saved model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

ROLES = {"event": "event_values", "competing": "competing_values", "censored": "censored_values"}


@dataclass(frozen=True)
class Reading:
    """The fields are the keys of a config file's dataset, but for the last two, which reading fills in."""

    time: str = ""
    event: str = ""
    event_values: Sequence[str] = ()
    competing_values: Sequence[str] = ()
    censored_values: Sequence[str] = ()
    entry: str | None = None
    start: str | None = None
    censor_time: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()
    accept: Sequence[str] = ()
    features: Sequence[str] = ()
    categorical: Sequence[str] = ()
    group: str | None = None
    by: str | None = None
    subject: str | None = None
    where: Sequence[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)  # what follows each numeric column's numbers
    known_statuses: Sequence[str] = ()  # those of the file that a model was fitted on

    @property
    def outcome_columns(self) -> dict[str, str]:
        """Each column that says something of the outcome, by its role."""
        roles = ("time", "event", "entry", "start", "censor_time")
        return {role: getattr(self, role) for role in roles if getattr(self, role)}

    def to_json(self) -> dict[str, Any]:
        """The fields that are set."""
        values = {key: value for key, value in asdict(self).items() if value}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}

    def for_another_file(self, given: Mapping[str, Any]) -> Self:
        """A saved model's reading, under the options that are `given` for the new file."""
        # Accepted checks, the date order and the row layout are specific to one file.
        kept = replace(self, accept=(), date_order=None, group=None, by=None, subject=None, where=())
        # A model that did not keep its statuses cannot tell which of its event values another file lacks.
        renamed = given.get("event", self.event).casefold() != self.event.casefold()
        if renamed or ("event_values" in given and not self.known_statuses):
            kept = replace(kept, event_values=(), competing_values=(), censored_values=(), known_statuses=())
        if given.get("time", self.time).casefold() != self.time.casefold():
            kept = replace(kept, start=None, censor_time=None)
        # Roles and codes that are given join the stored ones. A status that is given leaves its old role.
        moved = {str(value).casefold() for role in ROLES.values() for value in given.get(role, ())}
        joined: dict[str, Any] = {"missing": [*kept.missing, *given.get("missing", ())]}
        for role in ROLES.values():
            stored = [value for value in getattr(kept, role) if value.casefold() not in moved]
            joined[role] = [*stored, *given.get(role, ())]
        return replace(kept, **{**given, **joined})
