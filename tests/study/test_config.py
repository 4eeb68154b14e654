import pytest
from negbench.study.experiment import run_experiment
from negbench.study.settings import builtin_configs, read_settings
from negbench.study.study import Study

from negbench.errors import NegbenchError


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "seed = 1\n[grid]\n# scopes\nscops = []",
            r"line 4: Unknown key 'scops'. Did you mean 'scopes'",
        ),
        ("[test_sets]\neasy = { sise = 3 }", r"line 2: Unknown key 'sise'. Did you mean 'size'"),
        ('\nseed = "x"', r"line 2: seed: .*integer"),
        ('[fit]\ngold = "apendix"', r"line 2: .*Did you mean 'appendix'"),
        (
            "[counts]\nparts = 1",
            r"line 2: counts.parts: .*greater than or equal to 2, or .*'category'",
        ),
        (
            '[grid]\nscopes = ["window", "windw"]',
            r"line 2: Unknown scope 'windw'. Did you mean 'window'",
        ),
        ('[grid]\nscopes = ["window:x"]', r"'n' in 'window:x' must be a value like 4"),
        ('[grid]\npeers = ["vadr"]', r"line 2: .*Did you mean 'vader'"),
        ('reviews = "mine.toml"\n[lexicon]\nsources = ["vadr"]', r"line 3: .*Did you mean 'vader'"),
        ("[test_sets.mine]\nsize = 5", r"'mine' needs a `file`, or a `kind`"),
        ("seed = \n", r"not a TOML config.*line 1"),
        ('extends = "mine.toml"', r"extends itself"),
        ("format = 2", r"reads format 1"),
        ("", r"No reviews"),
    ],
)
def test_a_bad_config_names_the_place_and_the_cause(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(NegbenchError, match=message) as caught:
        run_experiment(Study.open(tmp_path / "mine.toml"))
    assert "mine.toml" in str(caught.value)


def test_extends_changes_only_the_keys_given(tmp_path):
    (tmp_path / "mine.toml").write_text('\ufeffextends = "hii"\r\n[fit]\r\ngold = "rebuilt"')
    fit = Study.open(tmp_path / "mine.toml").settings.fit
    assert (fit.gold, fit.backoff) == ("rebuilt", "published")


@pytest.mark.parametrize(
    "name", [n for n, f in builtin_configs().items() if "experiment" not in read_settings(f)]
)
def test_built_in_configs_are_valid(name):
    assert Study.open(name).settings.description


def test_missing_data_names_the_fetch_that_brings_it(tmp_path):
    with pytest.raises(NegbenchError, match="negbench fetch"):
        run_experiment(Study.open("hii", tmp_path))
