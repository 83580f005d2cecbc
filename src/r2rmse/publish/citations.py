"""A Sphinx extension: the bibliography's style, and links to its entries.

A citation is an ordinary link, such as ``[Stone (1977)](../book/bibliography.md#stone1977)``, because a
``{cite}`` role would show as raw text in JupyterLab.
"""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from pybtex.database import Entry, Person
from pybtex.plugin import register_plugin
from pybtex.richtext import HRef, Tag, Text
from pybtex.style import FormattedEntry
from pybtex.style.formatting import BaseStyle
from sphinx.application import Sphinx

from r2rmse.report.text import join


def _name(person: Person) -> str:
    surname = " ".join(person.prelast_names + person.last_names)
    initials = " ".join(person.first_names + person.middle_names)
    return f"{surname}, {initials}" if initials else surname


def _title(entry: Entry) -> list[Any]:
    fields = entry.fields
    title: Any = fields["title"]
    stop = " " if title.endswith("?") else ". "
    if entry.type == "book":
        title = Tag("em", title)
    if "url" in fields:
        title = HRef(fields["url"], title)
    return [title, stop]


def _where_published(entry: Entry) -> list[Any]:
    fields = entry.fields
    if entry.type == "article":
        number = f"({fields['number']})" if "number" in fields else ""
        pages = f", {fields['pages']}" if "pages" in fields else ""
        return [Tag("em", fields["journal"]), f" {fields['volume']}{number}{pages}."]
    if entry.type == "book":
        edition = f"{fields['edition']} edition. " if "edition" in fields else ""
        return [f"{edition}{fields['publisher']}."]
    return [f"{fields['howpublished']}."]


class AuthorYear(BaseStyle):
    """Authors, year, title, where published, DOI and our note. pybtex's own styles put the year last."""

    def format_entries(self, entries: Iterable[Entry], bib_data: object = None) -> Iterable[FormattedEntry]:
        return [self.format_entry(entry.key, entry) for entry in sorted(entries, key=lambda entry: entry.key)]

    def format_entry(self, label: str, entry: Entry, bib_data: object = None) -> FormattedEntry:
        fields = entry.fields
        parts: list[Any] = []
        if "author" in entry.persons:
            authors = join(_name(person) for person in entry.persons["author"])
            parts.append(f"{authors} ({fields['year']}). ")
        parts += _title(entry) + _where_published(entry)
        if "doi" in fields:
            parts += [" ", HRef(f"https://doi.org/{quote(fields['doi'])}", f"doi:{fields['doi']}"), "."]
        if "note" in fields:
            parts.append(f" {fields['note']}")
        return FormattedEntry(entry.key, Text(*parts), label)


def _offer_entries_as_targets(app: Sphinx, environment: Any) -> None:
    """MyST follows ``page.md#fragment`` only to a heading, so list each entry among its page's headings."""
    for citation in environment.get_domain("cite").citations:
        page = environment.metadata[citation.bibliography_key.docname]
        page["myst_slugs"][citation.key] = (0, citation.citation_id, citation.key)


def setup(app: Sphinx) -> dict[str, Any]:
    """Sphinx's entry point. _config.yml names the style."""
    register_plugin("pybtex.style.formatting", "author_year", AuthorYear)
    app.connect("env-updated", _offer_entries_as_targets, priority=900)  # after sphinxcontrib-bibtex has listed them
    return {"parallel_read_safe": True}
