"""The JSON schema of the settings, for editors and the workflow catalog. `make schema` rewrites the file."""

import json
from typing import Any

from survdescent.config.settings import Settings


def schema() -> dict[str, Any]:
    generated = Settings.model_json_schema()
    # An entry may also change some keys of another dataset, which only loading the settings can resolve.
    changes = {"type": "object", "properties": {"like": {"type": "string"}}}
    changes_only = changes | {
        "not": {"anyOf": [{"required": [key]} for key in ("path", "simulator", "url", "bundled")]}
    }
    generated["properties"]["datasets"]["additionalProperties"]["oneOf"].append(changes_only)
    return generated


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
