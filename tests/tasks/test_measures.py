import pytest

from tests.commands import milieu
from tests.platform import varied_texts
from textsim import Assigner, Segmentation


@pytest.mark.parametrize("measure", ["tfidf-centroid", "euclidean", "spectral-radius"])
def test_one_line_puts_a_measure_into_service(platform, measure):
    texts = varied_texts(40)
    platform.apply(measure=measure)
    platform.publish(*(platform.answer(number, text) for number, text in enumerate(texts)))
    platform.settle()
    milieu("rescore", "--wait")

    expected = Assigner(Segmentation.from_file(platform.segmentation(measure=measure))).assign(texts)
    stored = [platform.answers()[str(number)] for number in range(40)]
    assert {row.method for row in stored} == {f"paper/{measure}"}
    assert [row.milieu for row in stored] == [assignment.milieu for assignment in expected]
    assert [row.score for row in stored] == pytest.approx([assignment.score for assignment in expected])
