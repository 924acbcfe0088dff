from tests.commands import milieu
from tests.migrations.test_upgrade import endpoint, released  # noqa: F401


def test_stored_links_get_the_mark_that_the_page_gave_them(released):  # noqa: F811
    released.sql("UPDATE store.links SET score = CASE position WHEN 1 THEN 0.6 ELSE 0.9 END WHERE score IS NOT NULL")
    milieu("migrate")
    assert set(released.column("SELECT position FROM aligned_sentences WHERE doubtful")) == {1}
