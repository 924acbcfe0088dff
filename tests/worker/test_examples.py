from collections import Counter

from textsim.assignment.thresholds import MIN_ANSWERS
from textsim.segmentation import Segmentation
from worker.examples import FOLDER
from worker.files.answers import AnswerFile


def test_the_example_answers_are_all_usable_and_give_each_contest_a_threshold():
    file = AnswerFile(FOLDER / "answers.csv", strict=True)
    answers = list(file)
    assert file.refused == []
    assert all(answer.member and answer.question and answer.submitted_at for answer in answers)
    assert min(Counter(answer.contest for answer in answers).values()) > MIN_ANSWERS


def test_no_example_keyword_belongs_to_two_milieus():
    keywords = [word for words in Segmentation.from_file(FOLDER / "youth.toml").milieus.values() for word in words]
    assert len(keywords) == len(set(keywords)) == 125
