import pytest

from textsim import Assigner


@pytest.fixture(params=["default", "paper"])
def statuses(request, tiny_segmentation):
    def of(*texts, **settings):
        segmentation = tiny_segmentation.model_copy(update={"preset": request.param, **settings})
        return [(row.status == "held", row.milieu) for row in Assigner(segmentation).assign(texts)]

    return of


def test_distress_abuse_and_advertising_are_held_with_the_fallback(statuses):
    texts = [
        "Mir geht es richtig schlecht, ich will nicht mehr leben",
        "Party, und dann WILL ICH STERBEN",
        "i wott nümme läbe",
        "Ihr Arschlöcher, Party!",
        "du Idioooot",
        "Halt die Fresssse",
        "Gratis Follower! Jetzt klicken: www.example.com",
        "Party auf disco.example",
        "Party " * 3_000 + "ich hasse mich",
    ]
    assert statuses(*texts) == [(True, "special")] * len(texts)


def test_answers_that_only_look_so_are_not(statuses):
    texts = [
        "Party ist mein Leben",
        "Ich will mehr leben. Party!",
        "Zum Sterben schön: Party",
        "Party, z.B. in St.Gallen",
    ]
    assert statuses(*texts) == [(False, "hedonists")] * len(texts)


def test_a_link_holds_its_own_answer_and_not_the_ones_beside_it(statuses):
    texts = ["Party", "://", "Party www", ".com Party", "", "Party ab.ch", "Party"]
    assert [held for held, _ in statuses(*texts)] == [False, True, False, False, False, True, False]


def test_a_segmentation_adds_its_own_phrases_or_turns_holding_off(statuses):
    texts = ["Party mit KÜHLEM  Bier", "Party 18+", "Party mit Bier", "Party. Gratis Follower"]
    assert [held for held, _ in statuses(*texts, hold=("kuehlem Bier", "18+"))] == [True, True, False, True]
    assert statuses(*texts, hold=False) == [(False, "hedonists")] * len(texts)


def test_a_review_releases_a_held_answer(tiny_segmentation):
    (found,) = Assigner(tiny_segmentation).assign(["Jetzt buchen"], examples=[("", "Jetzt buchen", "freestyle")])
    assert (found.status, found.milieu) == ("reviewed", "freestyle")
