"""A Sphinx extension: the words of the search index. book/_static/search.js splits a query in the same way."""

import re
import unicodedata
from typing import Any

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

HYPHEN = re.compile(r"[-‐–]")  # noqa: RUF001
TERM = re.compile(rf"\w+(?:{HYPHEN.pattern}\w+)*")


class BookEnglish(SearchEnglish):
    """English in which "one-SE" is a word, and "R²" is "R2"."""

    # Sphinx's default stems a query by other rules than its index. This is the index's stemmer, in JavaScript.
    language_name = "Porter"
    js_stemmer_rawcode = "porter-stemmer.js"

    def split(self, input: str) -> list[str]:
        """Each word, and each hyphenated term as one more word.

        >>> BookEnglish({}).split("One-SE R²")
        ['One', 'SE', 'One_SE', 'R2']
        """
        words = []
        for term in TERM.findall(unicodedata.normalize("NFKC", input)):
            parts = HYPHEN.split(term)
            words += parts
            if len(parts) > 1:
                words.append("_".join(parts))
        return words

    def word_filter(self, word: str) -> bool:
        """Keep the stop words too: a query for "one" looks up its stem, "on"."""
        return bool(word)


def setup(app: Sphinx) -> dict[str, Any]:
    """Sphinx's entry point."""
    app.add_search_language(BookEnglish)
    return {"parallel_read_safe": True}
