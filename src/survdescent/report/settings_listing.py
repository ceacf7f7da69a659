"""The settings behind a report, as they were resolved."""

from typing import Any

import yaml

from survdescent.report.document import Folded, Listing


def resolved_settings(provenance: dict[str, Any]) -> Folded:
    settings = {"study": provenance["settings"], "datasets": provenance["datasets"]}
    text = yaml.safe_dump(settings, default_flow_style=None, sort_keys=False, allow_unicode=True, width=100)
    return Folded("Resolved settings", [Listing(text)])
