"""The pages that show commands, and the code that is on them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
GUIDE = sorted(f"book/guide/{path.name}" for path in (ROOT / "book" / "guide").glob("*.md"))
PAGES = ["README.md", "data/README.md", "book/teaching.md", *GUIDE]

FENCED = re.compile(r"^ *(?P<fence>`{3,}|~{3,})(?P<language>[^\n]*)\n(?P<text>.*?)^ *(?P=fence)$", re.M | re.S)
LOOP = re.compile(r"for (?P<name>\w+) in (?P<values>[^;]+); do (?P<body>.+); done")


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    @property
    def is_synopsis(self):
        return self.language == "text" and self.text.startswith("r2rmse ")


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks_in(markdown):
    return [Block(found["language"], found["text"]) for found in FENCED.finditer(markdown)]


def prose_in(markdown):
    return FENCED.sub("", markdown)


def spans_in(markdown):
    """The pieces of code within sentences and tables."""
    return [text for _, text in re.findall(r"(`+)(.+?)\1", prose_in(markdown))]


def commands_in(script):
    """The words of each command that a shell would run.

    >>> commands_in('a "b c" && d  # e')
    [['a', 'b c'], ['d']]
    >>> commands_in("for n in 1 2; do a $n.md; done")
    [['a', '1.md'], ['a', '2.md']]
    """
    commands = []
    for line in script.replace("\\\n", " ").splitlines():
        if loop := LOOP.fullmatch(line):
            for value in loop["values"].split():
                commands += commands_in(loop["body"].replace(f"${loop['name']}", value))
        else:
            commands += [shlex.split(part, comments=True) for part in line.split(" && ")]
    return [words for words in commands if words]
