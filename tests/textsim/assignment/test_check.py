from tests.textsim.youth import TEXTS, youth
from textsim.assignment.check import check_segmentation
from textsim.segmentation import Segmentation


def test_each_kind_of_fault_is_found_and_a_sound_list_has_none(german):
    milieus = {"party": ("Party", "Disco", "Club", "tanzen"), "sport": ("Snowboard", "Ski", "Klettern", "Surfen")}
    assert check_segmentation(Segmentation(name="x", vectors=german, milieus=milieus), suggestions=0) == []

    milieus["party"] += ("Skifahren", "xqzt")
    milieus["night"] = ("PARTY", "Diskothek", "Nachtclub")
    findings = check_segmentation(Segmentation(name="x", vectors=german, milieus=milieus), suggestions=0)
    details = {finding[:3]: finding.detail for finding in findings}
    assert ("party", "unknown", "xqzt") in details
    assert "sport" in details["party", "misplaced", "Skifahren"]
    assert "party" in details["night", "repeated", "PARTY"]
    assert "night" in details["party", "overlap", None]


def test_new_keywords_come_from_the_vectors_and_from_answers(german):
    segmentation = youth(german)
    answers = [("", text) for text in (*TEXTS, "Wakeboard am See", "mit dem Wakeboard", "Wakeboard fahren")]
    findings = check_segmentation(segmentation, answers, suggestions=5)
    suggested = [finding for finding in findings if finding.kind == "suggested"]
    assert len(suggested) == 25
    assert not any(finding.keyword in segmentation.milieus[finding.milieu] for finding in suggested)
    assert {"Poesie", "Gedichte", "Prosa"} & {
        finding.keyword for finding in suggested if finding.milieu == "postmodern"
    }
    assert ("freestyle", "from_answers", "Wakeboard") in [finding[:3] for finding in findings]
