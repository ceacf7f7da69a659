import json

import pytest

from survdescent.config.schema import schema
from survdescent.config.settings import BUNDLE, load_settings
from survdescent.core.errors import InputError


def study(**keys):
    return {"studies": {"mine": {"datasets": ["scenario_a"]} | keys}}


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ({"studys": 3}, r"studys = 3: unknown key\. Did you mean 'studies'\? Allowed here: run, "),
        (study(width=[2]), r"studies\.mine\.width = \[2\]: unknown key\. Did you mean 'widths'\?"),
        (study(grids=[{"baselines": []}]), r"studies\.mine\.grids\[0\]\.baselines = \[\]: unknown key"),
        (study(stop={"patience": 5, "min_delta": 0, "x": 1}), "Allowed here: patience, min_delta, monitor"),
        (study(models=["deep_surv"]), r"models\[0\] = 'deep_surv': must be one of .*pc_hazard"),
        (
            study(datasets=["gbsg"]),
            r"studies\.mine\.datasets = 'gbsg': must be one of .*Did you mean 'gbsg2'",
        ),
        (study(widths=[4, 0]), r"studies\.mine\.widths\[1\] = 0: must be greater than or equal to 1\."),
        (study(widths=[True]), "must be a valid integer"),
        (study(intervals=1), "intervals = 1: must be greater than or equal to 2"),
        (study(learning_rates=[float("nan")]), "must be a finite number"),
        (study(datasets=[]), "needs `datasets`"),
        (study(grids=[{"fractions": [0.5, 0.3, 0.2]}]), "compares its cells on the same splits and times"),
        (study(horizon=3), "compares its cells on the same splits and times"),
        ({"run": ["quick"]}, "run = 'quick': must be one of "),
        ({"studies": {"../up": {"datasets": ["gbsg2"]}}}, "must start with a letter"),
        (
            {"datasets": {"gbsg2": {"fractions": [0.6, 0.3, 0.2]}}},
            r"fractions = \[0\.6, 0\.3, 0\.2\]: .* sum to 1",
        ),
        ({"datasets": {"d": {"simulator": "weibull"}}}, "datasets.d: needs `path`, `like`, or `simulator`"),
        ({"datasets": {"d": {"like": "scenario_z"}}}, "datasets.d.like = 'scenario_z': must be one of"),
        (
            {"datasets": {"d": {"like": "scenario_a", "row": 5}}},
            "datasets.d.row = 5: unknown key. Did you mean 'rows'",
        ),
        ({"datasets": {"d": {"like": "scenario_a", "predictive": 21}}}, "must be at most continuous = 20"),
        (
            {"datasets": {"d": {"path": "a.csv", "time": "t", "features": ["x"]}}},
            "datasets.d.event: is required",
        ),
    ],
)
def test_a_bad_setting_gets_one_line_with_its_key_and_what_is_allowed(user, message):
    with pytest.raises(InputError, match=message) as refusal:
        load_settings(user)
    assert "\n" not in str(refusal.value)


def test_a_users_study_replaces_a_shipped_one_whole_and_runs_by_default():
    settings = load_settings({"studies": {"quick_look": {"datasets": ["gbsg2"], "learning_rates": ["1e-2"]}}})
    assert settings.run == ["quick_look"]
    assert settings.studies["quick_look"].grids == []
    assert settings.studies["quick_look"].learning_rates == [0.01]


def test_grids_override_only_the_keys_that_they_name():
    grids = [{"widths": [2]}, {"widths": [64], "seeds": 3, "depths": [1, 3]}]
    first, second = load_settings(study(seeds=7, epochs=9, grids=grids)).studies["mine"].resolved_grids()
    assert (first.seeds, second.seeds) == (7, 3)
    assert [(r.width, r.depth, r.epochs) for r in second.recipes()] == [(64, 1, 9), (64, 3, 9)]


def test_a_model_takes_only_its_own_options():
    recipes = load_settings(study(models=["deepsurv", "pc_hazard"], widths=[2])).studies["mine"].recipes()
    assert [recipe.options for recipe in recipes] == [
        {"ties": "auto"},
        {"intervals": 20, "cuts": "quantile"},
    ]


def test_the_committed_schema_is_current():
    committed = json.loads((BUNDLE / "workflow/schemas/config.schema.json").read_bytes())
    assert committed == schema(), "run `make schema`"


def test_every_key_is_documented():
    manual = (BUNDLE / "config/README.md").read_text(encoding="utf-8")
    sections = [schema(), *schema()["$defs"].values()]
    assert [
        key for section in sections for key in section.get("properties", ()) if f"`{key}`" not in manual
    ] == []


def test_whole_numbers_may_come_as_text_from_the_command_line():
    assert load_settings(study(widths=["4"], seeds="3")).studies["mine"].widths == [4]
