import pytest

from negbench.errors import NegbenchError
from negbench.experiments.grid import run_grid
from negbench.runs.config import builtin_configs
from negbench.runs.workspace import Workspace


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
        ('scopes = ["window"]', r"line 1: `scopes` belongs under \[grid\]"),
        ('[grid]\nscopes = ["window:1,2,3"]', r"gives 'n' twice.*window:1..8"),
        ('[grid]\nscopes = ["window:8..1"]', r"must have 2 to 100 values"),
        ("[polarity]\nnotice = ''", r'line 1: .*needs the line experiment = "jia"'),
        ('extends = "jia-demo"\n[lexicon]\nlearn = true', r"line 3: .*learn no lexicon"),
        ('extends = "jia-demo"\n[grid]\nseeds = 1', r"line 2: .*do not read 'grid'"),
    ],
)
def test_a_bad_config_names_the_place_and_the_cause(tmp_path, content, message):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(NegbenchError, match=message) as caught:
        run_grid(Workspace.open(tmp_path / "mine.toml"))
    assert "mine.toml" in str(caught.value)


def test_extends_changes_only_the_keys_given(tmp_path):
    (tmp_path / "mine.toml").write_text('\ufeffextends = "hii"\r\n[fit]\r\ngold = "rebuilt"')
    fit = Workspace.open(tmp_path / "mine.toml").config.fit
    assert (fit.gold, fit.backoff) == ("rebuilt", "published")


@pytest.mark.parametrize("name", builtin_configs())
def test_built_in_configs_are_valid(name):
    assert Workspace.open(name).config.description


def test_missing_data_names_the_fetch_that_brings_it(tmp_path):
    with pytest.raises(NegbenchError, match="negbench fetch"):
        run_grid(Workspace.open("hii", tmp_path))
