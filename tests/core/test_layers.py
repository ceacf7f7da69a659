import re

from survdescent.config.settings import BUNDLE
from survdescent.planning.code_hash import PACKAGE


def test_each_package_imports_only_those_that_the_manual_names_after_it():
    table = (BUNDLE / "docs/architecture.md").read_text(encoding="utf-8").partition("## Packages")[2]
    order = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", table, re.M)))
    assert set(order) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    for place, package in enumerate(order):
        for path in (PACKAGE / package).rglob("*.py"):
            imported = re.findall(r"(?:from|import) survdescent\.(\w+)", path.read_text(encoding="utf-8"))
            assert set(imported) <= set(order[place:]), path
