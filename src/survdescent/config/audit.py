"""Settings that make a study an audit."""

from typing import Annotated, Literal

from pydantic import Field

from survdescent.config.fields import WHOLE, Positive, Section, Share, Written


class Audit(Section):
    """Makes a study an audit. See docs/audit.md."""

    model: Literal["auto", "cox", "splines", "blend"] = "auto"
    times: Annotated[list[Positive], Field(max_length=12)] = []
    reference: dict[Written, Written] = {}
    kaplan_meier_weights: bool = False
    ensemble_width: Annotated[int, Field(ge=1, le=16384), WHOLE] | None = None
    ensemble_dropout: Share | None = None
