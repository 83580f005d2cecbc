"""What the README and the guide say outside their examples: flags, keys, figures and links."""

import re
from importlib.metadata import version

import pytest
import yaml
from manual import GUIDE, PAGES, ROOT, blocks_in, prose_in, read, spans_in

import r2rmse
from r2rmse.cli import parser
from r2rmse.errors import flag
from r2rmse.parameters import Parameters

COMMANDS = ("compare", "predict", "build", "sweep", "handout", "census")
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
NUMBER = re.compile(r"\d+(?:[,.]\d+|e-\d+)*")
PARAMETERS = {"--config", "--no-show-rows", *map(flag, Parameters.model_fields)}


@pytest.fixture
def flags(capsys):
    """The flags of each command, as its usage line gives them."""
    found = {}
    for command in COMMANDS:
        with pytest.raises(SystemExit):
            parser().parse_args([command, "--help"])
        usage = capsys.readouterr().out.split("\n\n")[0]
        found[command] = set(FLAG.findall(usage))
    return found


def section(page, heading):
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def test_each_synopsis_has_its_commands_own_flags(flags):
    synopses = [block.text for page in PAGES for block in blocks_in(read(page)) if block.is_synopsis]
    assert sorted(text.split()[1] for text in synopses) == sorted(COMMANDS)
    for text in synopses:
        real = flags[text.split()[1]]
        assert real - PARAMETERS <= set(FLAG.findall(text)) <= real
        assert ("[parameters]" in text) == ("--config" in real)


def test_every_flag_in_a_sentence_exists(flags):
    known = {"--help", "--version"}.union(*flags.values())
    spans = [span for page in PAGES for span in spans_in(read(page)) if span.startswith(("--", "r2rmse "))]
    named = {name for span in spans for name in FLAG.findall(span)}
    assert "--exclude" in named and named <= known


def test_every_key_of_the_json_is_explained(small):
    result = r2rmse.compare(small, "y", repeats=1).to_dict(details=True)
    keys = {*result, *result["model"], *result["families"][0], *result["formulas"][0], *result["picks"]}
    assert keys <= set(spans_in(section("book/guide/commands.md", "compare")))


def test_the_tutorial_reads_its_own_output():
    page = "book/guide/tutorial.md"
    verdict = next(block.text for block in blocks_in(read(page)) if block.language == "text")
    quoted = set(NUMBER.findall(section(page, "Read the verdict").replace("hba1c", "")))
    assert quoted and quoted <= set(NUMBER.findall(verdict))


@pytest.mark.parametrize(("heading", "sources"), [("Speed", ["speed"]), ("For analysts", ["model", "limits"])])
def test_the_readme_quotes_only_the_guides_figures(heading, sources):
    quoted = set(NUMBER.findall(prose_in(section("README.md", heading))))
    stated = {number for name in sources for number in NUMBER.findall(read(f"book/guide/{name}.md"))}
    assert quoted and quoted <= stated


def test_the_readme_names_this_version():
    assert f"version {version('r2rmse')}" in read("README.md")


def test_the_readme_and_the_contents_list_every_page_of_the_guide():
    (part,) = [part for part in yaml.safe_load(read("_toc.yml"))["parts"] if part["caption"] == "Guide"]
    assert sorted(f"{chapter['file']}.md" for chapter in part["chapters"]) == GUIDE
    assert [page for page in GUIDE if f"]({page})" not in section("README.md", "Pages")] == []


@pytest.mark.parametrize("page", ["README.md", "data/README.md"])
def test_links_outside_the_book_lead_somewhere(page):
    """Sphinx checks those within it."""
    links = [link for link in re.findall(r"\]\(([^)]+)\)", read(page)) if not link.startswith("https://")]
    assert links
    for link in links:
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
