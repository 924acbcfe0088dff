import numpy as np
import pytest

from tests.textsim.trained import corpus
from textsim import InputError
from textsim.svm import Repair, SpectralSvm

LABELS = [("party", "sport", "home")[number // 5 % 3] for number in range(45)]


def test_the_papers_kernel_with_an_entry_above_one_is_measured_and_repaired():
    kernel = np.array([[1, 1.2], [1.2, 1]], np.float32)
    repair = Repair.of(kernel)
    assert (repair.smallest_eigenvalue, repair.negative_share) == pytest.approx((-0.2, 0.2 / 2.4), abs=1e-6)
    np.testing.assert_allclose(repair(kernel), 1.1, atol=1e-6)


def test_a_proper_kernel_stays_as_it_is():
    kernel = np.array([[1, 0.3], [0.3, 1]], np.float32)
    assert Repair.of(kernel).negative_share == 0
    np.testing.assert_array_equal(Repair.of(kernel)(kernel), kernel)


def test_it_labels_new_texts(tiny_file):
    machine = SpectralSvm(corpus()[:45], LABELS, preset="paper", vectors=tiny_file)
    assert machine.predict(["Bier", "Ski und Schnee", "Kinder im Garten"]) == ["party", "sport", "home"]


def test_the_rbf_kernel_learns_words_that_the_vectors_lack(tiny_file):
    texts, labels = ["Party Chilbi", "Party Beiz"] * 4, ["fair", "pub"] * 4
    machine = SpectralSvm(texts, labels, with_rbf=True, preset="paper", vectors=tiny_file)
    assert machine.predict(["Beiz", "Chilbi"]) == ["pub", "fair"]


def test_one_label_is_not_enough(tiny_file):
    with pytest.raises(InputError, match="two labels"):
        SpectralSvm(["Party", "Disco"], ["a", "a"], vectors=tiny_file)
