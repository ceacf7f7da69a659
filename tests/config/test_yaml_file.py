import pytest
import yaml

from survdescent.config.settings import load_settings
from survdescent.config.yaml_file import check_loaded_size, load_yaml_file
from survdescent.core.errors import InputError


def chain_aliases(template, level_count, repeat_count):
    lines = [
        f"a{level}: &a{level} " + template % ", ".join([f"*a{level - 1}"] * repeat_count)
        for level in range(1, level_count)
    ]
    return "\n".join(["a0: &a0 {x: 1}", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (chain_aliases("[%s]", 9, 9), "once its aliases are expanded"),
        (chain_aliases("{<<: [%s]}", 12, 9), "once its aliases are expanded"),
        (chain_aliases("[%s]", 2000, 1), "32 levels deep"),
        ("a: " + "[" * 5000 + "]" * 5000, "32 levels deep"),
        ("a: &a [*a]", "32 levels deep"),
        ("a: *missing", "not valid YAML"),
        ("a: 2020-13-45", "not valid YAML"),
        ("a: " + "9" * 5000, "not valid YAML"),
    ],
    ids=["aliases", "merge keys", "deep aliases", "deep lists", "cycle", "undefined", "date", "integer"],
)
def test_invalid_yaml_is_rejected(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_yaml_file(tmp_path / "config.yaml")


def test_ordinary_aliases_are_loaded(tmp_path):
    (tmp_path / "config.yaml").write_text("a: &a {x: [1, 2]}\nb: {<<: *a, y: 3}")
    assert load_yaml_file(tmp_path / "config.yaml") == {"a": {"x": [1, 2]}, "b": {"x": [1, 2], "y": 3}}


@pytest.mark.parametrize("text", [chain_aliases("[%s]", 9, 9), "a: &a [*a]"], ids=["aliases", "cycle"])
def test_loaded_values_are_limited(text):
    with pytest.raises(InputError, match="which is the limit"):
        check_loaded_size("The config", yaml.safe_load(text))


@pytest.mark.parametrize(
    "epochs", ["1e400", float("inf"), float("nan"), 10**400], ids=["text", "inf", "nan", "integer"]
)
def test_overflowing_count_is_rejected(epochs):
    with pytest.raises(InputError, match=r"studies\.a\.epochs"):
        load_settings({"studies": {"a": {"datasets": ["gbsg2"], "epochs": epochs}}})
