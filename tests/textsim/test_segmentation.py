import subprocess
import sys

import pytest

from textsim.errors import InputError
from textsim.segmentation import Segmentation

MILIEUS = '[milieus]\nb = ["Party"]\na = ["Ski", "Burning Man"]\n'


def read(tmp_path, text):
    (tmp_path / "s.toml").write_text(text, "utf-8")
    return Segmentation.from_file(tmp_path / "s.toml")


def test_a_segmentation_survives_json_with_its_order_and_its_vectors_path(tmp_path):
    segmentation = read(tmp_path, f'name = "x"\nvectors = "own.kv"\n{MILIEUS}[renamed]\nold = "a"')
    again = Segmentation.model_validate(segmentation.model_dump(mode="json"))
    assert again == segmentation
    assert (list(again.milieus), again.vectors) == (["b", "a"], str(tmp_path / "own.kv"))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (f"quantil = 0.1\n{MILIEUS}", "did you mean 'quantile'"),
        (f"quantile = 10\n{MILIEUS}", "quantile"),
        (f'fallback = "a"\n{MILIEUS}', "'a' is also the fallback"),
        (f'measure = "jacard"\n{MILIEUS}', "did you mean 'jaccard'"),
        (f'language = "xx"\n{MILIEUS}', "'xx' has no default vectors"),
        (f"{MILIEUS}c = []", "'c' has 0 keywords"),
        (f'{MILIEUS}c = "Party"', "milieus.c"),
        (f"{MILIEUS}c = {['Party'] * 1001}", "1,001 keywords"),
        ("[milieus]\n" + "\n".join(f"m{number} = ['Party']" for number in range(201)), "201 entries"),
        (f'{MILIEUS}[renamed]\nold = "c"', "'c', which is no milieu"),
    ],
    ids=range(10),
)
def test_a_mistake_names_its_key_or_milieu(tmp_path, text, named):
    with pytest.raises(InputError, match=named):
        read(tmp_path, f'name = "x"\n{text}')


def test_a_language_may_name_its_region(tmp_path):
    assert read(tmp_path, f'name = "x"\nlanguage = "DE-ch"\n{MILIEUS}').language == "de"


def test_only_star_and_question_mark_are_special_in_contest_patterns():
    segmentation = Segmentation(name="x", contests=("travel-*", "[a]?"), milieus={"a": ("Party",)})
    covered = [segmentation.covers(name) for name in ("travel-27", "Travel-27", "[a]1", "a1")]
    assert covered == [True, False, True, False]


def test_reading_a_segmentation_does_not_load_numpy():
    subprocess.run([sys.executable, "-c", "import sys, textsim.segmentation; exit('numpy' in sys.modules)"], check=True)
