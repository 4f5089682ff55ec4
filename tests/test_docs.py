import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_cli_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/generate_cli.py"))["reference"]()
    assert (ROOT / "docs/cli.md").read_text(encoding="utf-8") == reference, "run `make docs`"


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
