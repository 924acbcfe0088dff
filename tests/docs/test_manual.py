"""The README and the manual, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tasks.settings import Settings
from tests.commands import milieu
from tests.platform import Platform, eventually, running, start, varied_texts
from textsim.measures.registry import MEASURES
from worker.local.programs import server_programs

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run(code, folder, language="sh"):
    path = os.pathsep.join([str(Path(sys.executable).parent), str(server_programs()), os.environ["PATH"]])
    command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-P", "-c", code]
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(ROOT / "worker/examples", tmp_path / "clone/worker/examples")
    return tmp_path / "clone"


def test_the_demo_shows_milieus_and_links_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("MILIEU_DATABASE_URL", "not-for-the-demo")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    printed = run("milieu demo", tmp_path)
    assert all(word in printed for word in ("hedonists", "freestyle", "special", "source_text", "milieu up"))
    assert [file.name for file in tmp_path.iterdir()] == ["demo-report.html"]
    started = psutil.process_iter(["environ", "cwd"])
    assert not [p for p in started if f"{tmp_path}/milieu-demo-" in str(p.info)]


def test_the_readme_s_service_commands(clone):
    with running(None, "up", "--concurrency", "1"):
        eventually(lambda: start("status").returncode == 0)
        printed = run(blocks("README.md", "sh")[1], clone)
    assert re.search(r"postmodern|performers|freestyle|hedonists|conservative", printed)
    assert re.search(r"^\d, \d +\d ", printed, re.MULTILINE)  # The merged link.
    assert (clone / "report.html").exists()


def test_the_readme_s_commands_without_a_server(clone):
    assert "suggested" in run(blocks("README.md", "sh")[2], clone)
    assert (clone / "result.xlsx").exists()
    printed = run(blocks("README.md", "python")[0], clone, "python")
    assert printed.startswith("freestyle ['Snowboarden'")
    assert "postmodern ['Louvre'" in printed


def test_the_examples_of_segmentations_and_measures(clone):
    (clone / "youth.toml").write_text(blocks("docs/segmentations.md", "toml")[0], "utf-8")
    (result,) = milieu("assign", "-", "-s", clone / "youth.toml", "--format", "jsonl", stdin="Tanzen im Club").rows
    assert result["milieu"] == "hedonists"
    assert run(blocks("docs/segmentations.md", "python")[0], clone, "python") == "['hedonists', 'freestyle']\n"
    assert run(blocks("docs/measures.md", "python")[0], clone, "python") in ("[0 0 1 1]\n", "[1 1 0 0]\n")


def test_the_publishing_examples(idle):
    run(blocks("docs/publishing.md", "sh")[0], idle.folder)
    run(blocks("docs/publishing.md", "python")[0], idle.folder, "python")
    with idle.worker():
        idle.drain()
    assert idle.column("SELECT answer_id FROM waiting_answers ORDER BY 1") == ["81", "82"]


def test_the_sql_recipes_and_the_campaign_example(platform):
    platform.apply(preset="default")
    campaign = re.sub(r"webhook = .*", "settle_minutes = 0", blocks("docs/campaigns.md", "toml")[0])
    milieu("campaigns", "apply", platform.file("winter-sale.toml", campaign))
    platform.publish(*(platform.answer(i, text) for i, text in enumerate(varied_texts(200))))
    eventually(lambda: platform.sql("TABLE campaign_triggers"), 120)  # After the first fit.
    queries = [query for page in ("sql", "campaigns", "members") for query in blocks(f"docs/{page}.md", "sql")]
    assert len(queries) == 8
    for query in queries:
        assert platform.sql(f"SET LOCAL ROLE milieu_reader; {query}"), query


def test_a_backup_is_restored_and_the_service_goes_on(platform, new_service, monkeypatch):
    platform.publish(*(platform.answer(i, text) for i, text in enumerate(varied_texts(100))))
    platform.apply(preset="default")
    platform.settle()
    before = platform.answers()
    dump, restore = (block for block in blocks("docs/operating.md", "sh") if block.startswith("pg_"))
    run(dump, platform.folder)

    restored = Platform(new_service(template="template0"), platform.vectors, platform.folder).named_in(monkeypatch)
    run(restore, platform.folder)
    assert len(before) == 100
    assert restored.answers() == before
    with restored.worker():
        restored.publish(restored.answer("new", "Party"))
        milieu("rescore", "--wait")
    assert restored.answers()["new"].best_milieu == "hedonists"


def test_every_setting_and_measure_is_in_the_manual():
    operating, measures = ((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("operating", "measures"))
    assert [name for name in Settings.model_fields if f"`MILIEU_{name.upper()}`" not in operating] == []
    assert [name for name in MEASURES if f"`{name}`" not in measures] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
