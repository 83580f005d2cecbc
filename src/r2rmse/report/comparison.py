"""The result of `compare`, and its forms: terminal text, notebook HTML, CSV and JSON."""

import math
import textwrap
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd
from tabulate import tabulate

from r2rmse.analysis.compare import Findings
from r2rmse.data.columns import UNUSED
from r2rmse.errors import option
from r2rmse.report import splits
from r2rmse.report.export import to_csv
from r2rmse.report.text import count, decimals, fixed, is_extreme, number, printable
from r2rmse.report.verdict import verdict
from r2rmse.stats.rules import ASSUME_INDEPENDENCE, LABELS

WIDTH = 100
_HEADINGS = {"r2": "R²", "adj_r2": "adj. R²", "aic": "AIC", "bic": "BIC", "loo_rmse": "LOO RMSE", "cv_rmse": "CV RMSE"}
_SEARCHED = (
    "The best formula of each size, by {}. CV RMSE repeats that search inside every training fold, so it "
    "estimates the error of searching for a formula of that size. The other scores come from the rows "
    "that chose the formula, and are optimistic."
)
_METHODS = {
    "given": "The formulas given, and the mean-only baseline. The best of several scores is a little optimistic.",
    "exact": _SEARCHED.format("exact search"),
    "forward": _SEARCHED.format("forward selection (an exact search would be slow)"),
}


@dataclass(frozen=True, repr=False)
class Comparison(Findings):
    """Findings that can be printed, shown in a notebook and exported."""

    @classmethod
    def of(cls, findings: Findings) -> "Comparison":
        """Wrap a finished comparison."""
        return cls(**vars(findings))

    @property
    def rules_by_row(self) -> dict[int | None, list[str]]:
        """The rules that pick each row; under None, those that are undefined."""
        by_row: dict[int | None, list[str]] = {}
        for rule, row in self.picks.items():
            by_row.setdefault(row, []).append(rule)
        return by_row

    def is_at_cap(self, row: int | None) -> bool:
        """Whether a row is the largest formula of a search that stopped short."""
        return row is not None and self.leaderboard["size"][row] == self.cap

    @property
    def verdict(self) -> str:
        """Whether the picks differ by more than noise, and whether anything beats the mean."""
        return verdict(self)

    @property
    def doubtful_rules(self) -> list[str]:
        """The rules that assume independent rows, if these rows are not."""
        return [] if self.split.is_shuffled else list(ASSUME_INDEPENDENCE)

    def _marked(self, rule: str, label: str) -> str:
        return f"{label}*" if rule in self.doubtful_rules else label

    @property
    def about_split(self) -> str:
        """Which split was used, why, what the error then means, and how to choose another."""
        said = [splits.which(self.split), splits.meaning(self.split)]
        if self.shuffled:
            said.append(splits.beside(self.shuffled, self.split, f"As written, formula #{self.shuffled.formula + 1}"))
        return " ".join([*said, splits.alternatives(self.split)])

    @property
    def _about_rows(self) -> str:
        if not self.keeps_gaps:
            return f"{self.rows_used:,} of {self.rows_read:,} rows are complete on the columns in use."
        said = f"{self.rows_used:,} of {self.rows_read:,} rows are used."
        if self.filled:
            said += (
                f" {count(sum(self.filled.values()), 'gap')} in {count(len(self.filled), 'column')} cost no rows: a "
                "category's gap is a level, and a number's is filled with its mean and flagged. A number and its "
                f"flag count as one term. {option('gaps', 'drop')} uses only complete rows."
            )
        return said

    @property
    def remarks(self) -> list[str]:
        """What the leaderboard alone does not say."""
        left_out = self.columns[(self.columns["treated as"] == "ignored") & (self.columns.note != UNUSED)]
        reasons = [f"{name!r} is left out: {note}." for name, note in zip(left_out.column, left_out.note)]
        rows = f"{self.rows_used:,} of {self.rows_read:,} rows are used, with seed {self.seed}."
        reasons += [f"{name!r} has {count(gaps, 'gap')} filled." for name, gaps in self.filled.items()]
        doubt = [splits.INDEPENDENCE] if self.doubtful_rules else []
        return [self.about_split, *doubt, rows, *reasons, *self.notes, *self.warnings, self.verdict]

    def _records(self) -> pd.DataFrame:
        return self.leaderboard.assign(gap_low=[gap.low for gap in self.gaps], gap_high=[gap.high for gap in self.gaps])

    def to_dict(self) -> dict[str, Any]:
        """What ``--format json`` prints. An undefined value is None."""
        formulas = [
            {name: None if isinstance(x, float) and not math.isfinite(x) else x for name, x in row.items()}
            for row in self._records().to_dict("records")
        ]
        columns = self.columns.set_index("column")
        settings = ("target", "rows_read", "rows_used", "method", "folds", "repeats", "seed", "cap")
        return {
            **{name: getattr(self, name) for name in settings},
            "split": {"kind": self.split.kind, "column": self.split.column},
            "split_note": self.about_split,
            "shuffled_rmse": self.shuffled.shuffled if self.shuffled else None,
            "assume_independence": self.doubtful_rules,
            "gaps": "keep" if self.keeps_gaps else "drop",
            "filled": self.filled,
            "columns": columns["treated as"].to_dict(),
            "rows_lost": columns["rows lost"].to_dict(),
            "column_notes": columns["note"][columns["note"] != ""].to_dict(),
            "formulas": formulas,
            "picks": self.picks,
            "leader_as_written": self.leader_as_written,
            "warnings": self.warnings,
            "verdict": self.verdict,
            "notes": [*self.notes, *self.warnings],
        }

    def to_csv(self) -> str:
        """The leaderboard, with the rules that pick each row."""
        picked = [" ".join(self.rules_by_row.get(row, [])) for row in self.leaderboard.index]
        records = self._records().assign(picked_by=picked)
        return to_csv(records[[*records.columns.drop("cv_of"), "cv_of"]])

    @property
    def _spelt_out(self) -> list[str]:
        return [{".": "every feature", "1": "mean only"}.get(text, text) for text in self.leaderboard.formula]

    def _short_formulas(self) -> list[str]:
        """A searched formula is shown as a change from the row above."""
        shown, terms = self._spelt_out, self.leaderboard.terms.tolist()
        for row in range(1, len(terms)):
            if self.leaderboard.cv_of[row] == "search":
                changes = [f"+ {each}" for each in terms[row] if each not in terms[row - 1]]
                changes += [f"− {each}" for each in terms[row - 1] if each not in terms[row]]
                shown[row] = f"#{row} {' '.join(changes)}"
        return shown

    def _scores(self) -> pd.DataFrame:
        board = self.leaderboard
        typical = board.cv_rmse.median() or board.cv_rmse.max()
        places = {"r2": 4, "adj_r2": 4, "aic": 1, "bic": 1}
        scores = {}
        for name, heading in _HEADINGS.items():
            title = self._marked(name, heading)
            if name not in places and is_extreme(typical):
                scores[title] = [number(x, 4) for x in board[name]]
            else:
                scores[title] = [fixed(x, places.get(name, decimals(typical, 4))) for x in board[name]]
        return pd.DataFrame({"#": board.index + 1, "size": board["size"], **scores, "formula": self._short_formulas()})

    def _pick(self, row: int | None) -> str:
        if row is None:
            return "undefined"
        pick = f"#{row + 1}, {count(self.leaderboard['size'][row], 'term')}"
        return f"{pick} (the cap)" if self.is_at_cap(row) else pick

    def _sections(self) -> list[tuple[str, str | pd.DataFrame]]:
        picks = [
            (", ".join(self._marked(rule, LABELS[rule]) for rule in rules), self._pick(row))
            for row, rules in self.rules_by_row.items()
        ]
        unused = self.columns.note == UNUSED
        rows = self._about_rows
        if unused.any():
            rows += f" {count(unused.sum(), 'column')} that no formula uses cost no rows."
        method = f"{_METHODS[self.method]} Errors are in {self.unit or 'the units of ' + self.target}; "
        method += f"CV is {self.folds} folds × {count(self.repeats, 'repeat')}, with seed {self.seed}."
        footnote = [("", f"* {splits.INDEPENDENCE}")] if self.doubtful_rules else []
        if self.split.kind == "time":
            method += (
                f" The first fold trains on only {count(self.fewest_rows, 'row')}, which can favour small formulas."
            )
        return [
            (f"Predicting {self.target}", self.about_split),
            ("", rows),
            ("", self.columns[~unused]),
            *(("", note) for note in self.notes),
            ("Leaderboard", method),
            ("", self._scores()),
            *footnote,
            ("Picks", pd.DataFrame(picks, columns=["rule", "pick"])),
            *(("Warning", warning) for warning in self.warnings),
            ("Verdict", self.verdict),
            ("", f"#{self.leader + 1} is: {self._spelt_out[self.leader]}"),
        ]

    def __repr__(self) -> str:
        blocks = []
        for title, body in self._sections():
            text = (
                textwrap.fill(printable(body), WIDTH, break_on_hyphens=False)
                if isinstance(body, str)
                else _aligned(body)
            )
            blocks.append(f"{printable(title)}\n{'─' * len(printable(title))}\n{text}" if title else text)
        return "\n\n".join(blocks)

    def _repr_html_(self) -> str:
        blocks = []
        for title, body in self._sections():
            if title:
                blocks.append(f"<h4>{escape(title)}</h4>")
            blocks.append(f"<p>{escape(body)}</p>" if isinstance(body, str) else body.to_html(index=False, border=0))
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _aligned(table: pd.DataFrame) -> str:
    """Columns for a terminal: numbers to the right, words to the left."""
    sides = [
        "right" if values.dtype.kind in "iu" or name.rstrip("*") in _HEADINGS.values() else "left"
        for name, values in table.items()
    ]
    lines = [list(table.columns), *table.map(printable).to_numpy().tolist()]
    return tabulate(lines, tablefmt="plain", colalign=sides, disable_numparse=True)
