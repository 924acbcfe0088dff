from tests.chaos.run import run_chaos
from tests.sabotage import acknowledge_first


def test_nothing_is_lost_under_each_kind_of_fault(tmp_path):
    assert run_chaos(tmp_path, answers=7000, faults=10, seed=1, vectors="de_core_news_md") == []


def test_acknowledging_before_the_commit_trips_the_check(tmp_path):
    problems = run_chaos(
        tmp_path, answers=1500, faults=1, seed=1, vectors="de_core_news_md", sabotage=[acknowledge_first]
    )
    assert any("answers are missing" in problem for problem in problems)
