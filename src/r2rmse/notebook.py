"""The helpers that the chapters share, in one import."""

from r2rmse.analysis.study import open_study, parameters_in
from r2rmse.report.exercises import check, solved
from r2rmse.report.export import export
from r2rmse.report.figures import BLUE, GREEN, GREY, INK, ORANGE, colours, few, show, thin, ticks
from r2rmse.report.prose import agree, say, span, table
from r2rmse.report.text import coefficient, count, decimals, fixed, join, number, percent, plain, shorten, terms_kept
from r2rmse.stats.folds import stream

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "agree",
    "check",
    "coefficient",
    "colours",
    "count",
    "decimals",
    "export",
    "few",
    "fixed",
    "join",
    "number",
    "open_study",
    "parameters_in",
    "percent",
    "plain",
    "say",
    "shorten",
    "show",
    "solved",
    "span",
    "stream",
    "table",
    "terms_kept",
    "thin",
    "ticks",
]
