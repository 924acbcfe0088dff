import pytest

import textsim
from tests.textsim.alignment.renderings import SOURCE, TARGET, linked, one_to_one
from textsim.alignment import aligner
from textsim.measures.registry import MEASURES
from textsim.vectors import encoder as encoders

FRENCH = [
    "Le matin, le vieux pêcheur est sorti sur le lac avec sa barque.",
    "Les enfants ont joué dans le jardin et ne sont pas rentrés avant le soir.",
    "La voiture était trop chère pour nous.",
    "Le médecin lui a prescrit des comprimés puissants.",
    "En hiver, il y a beaucoup de neige sur les montagnes.",
    "La police a arrêté le voleur dans la gare.",
]
WITHOUT_MODEL = [name for name in MEASURES if name not in ("esa", "skip-thought", "encoder")]


@pytest.mark.parametrize("mode", ["ordered", "unordered"])
@pytest.mark.parametrize("measure", WITHOUT_MODEL)
def test_any_measure_finds_the_links_and_scores_them_as_similarity_does(tiny_file, measure, mode):
    source = ["Party Disco Bier tanzen", "Snowboard Ski Schnee Berge", "Familie Heimat Garten Kinder"]
    target = ["Party Disco Bier Musik", "Snowboard Ski Schnee Surfen", "Familie Heimat Garten Ordnung"]
    settings = {"measure": measure, "vectors": tiny_file}
    links = textsim.align("\n".join(source), "\n".join(target), lines=True, mode=mode, **settings)
    assert [(link.source, link.target) for link in links] == one_to_one(range(3), range(3))
    expected = textsim.Comparer(**settings).pairs(source, target)
    assert [abs(link.score) for link in links] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("mode", ["ordered", "unordered"])
def test_two_languages_are_aligned_by_an_encoder_that_sees_each_sentence_once(encoder, monkeypatch, mode):
    seen, preprocess = [], encoder.model.preprocess
    monkeypatch.setattr(encoder.model, "preprocess", lambda batch: seen.extend(batch) or preprocess(batch))
    monkeypatch.setattr(encoders, "_load_once", lambda name: encoder.model)
    found = linked(SOURCE[:6], FRENCH, mode=mode, target_language="fr", vectors=encoder.name)
    assert found == one_to_one(range(6), range(6))
    assert sorted(seen) == sorted(SOURCE[:6] + FRENCH)


def test_a_doubtful_link_is_read_again_as_joined_text(encoder, monkeypatch):
    source, target = [*SOURCE[:3], "Nun gut.", *SOURCE[3:6]], [*FRENCH[:3], "Voici:", "Tiens", *FRENCH[3:]]
    seen, encode = [], encoders.SentenceEncoder.encode
    monkeypatch.setattr(
        encoders.SentenceEncoder, "encode", lambda self, texts: seen.extend(texts) or encode(self, texts)
    )
    assert linked(source, target, target_language="fr", vectors=encoder.name)[:2] == one_to_one(range(2), range(2))
    assert "Voici: Tiens" in seen
    assert SOURCE[0] not in seen


def test_two_languages_without_the_extra_get_a_message(monkeypatch):
    monkeypatch.setattr(encoders, "find_spec", lambda name: None)
    with pytest.raises(textsim.InputError, match="aligning de with fr needs the extra `neural`"):
        linked(SOURCE, FRENCH, target_language="fr")


def test_two_languages_are_noticed_when_nobody_names_them():
    with pytest.raises(textsim.InputError, match="--language de and --target-language fr"):
        linked(SOURCE, FRENCH)


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        (("Hallo.", " \n"), {}, "the target is empty"),
        (("\ufeff", "Hallo."), {}, "the source is empty"),
        (("ä" * 10_000_001, "Hallo."), {}, "the source is over the limit of 20 MB"),
        (("a\n" * (aligner.MAX_SENTENCES + 1), "a"), {"lines": True}, "over the limit of 200,000 sentences"),
        (("a", "b"), {"mode": "sorted"}, "there is no mode 'sorted'"),
        (("a", "b"), {"measure": "centriod"}, "did you mean 'centroid'"),
        (("a", "b"), {"language": "deutsch"}, "no language code"),
        (("a", "b"), {"target_language": "fr", "preset": "paper"}, "needs a sentence encoder"),
    ],
    ids=range(8),
)
def test_a_mistake_names_its_cause(texts, options, cause):
    with pytest.raises(textsim.InputError, match=cause):
        textsim.align(*texts, **options)


def test_line_ends_a_byte_order_mark_and_decomposed_letters_change_nothing(german):
    saved = "\ufeff" + "\r\n".join(SOURCE).replace("ö", "o\u0308") + "\r\n\r\n"
    links = [textsim.align(text, "\n".join(TARGET), lines=True, vectors=german) for text in (saved, "\n".join(SOURCE))]
    assert [(k.source, k.target, k.score) for k in links[0]] == [(k.source, k.target, k.score) for k in links[1]]
