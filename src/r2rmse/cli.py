"""The command line. Each command imports what it needs, so that `--help` is instant."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_origin

from r2rmse.console import clock, stopping_tidily, write_in_any_encoding
from r2rmse.errors import OUT_OF_MEMORY, InputError, RunError, flag, naming_flags, unknown
from r2rmse.outputs import MODEL, REPORT
from r2rmse.parameters import BUILDING, COMPARING, READING, SWEEPING, Parameters, read_config, validate
from r2rmse.report.text import printable

#: What a misspelt flag may have meant.
OPTIONS = {
    "compare": (*COMPARING, "format", "details", "save", "report"),
    "predict": (*READING, "model", "interval", "keep"),
    "sweep": SWEEPING,
    "census": ("out", "only", "jobs", "scheduler"),
}


def _add_parameters(parser: argparse.ArgumentParser, names: Iterable[str], takes_file: bool = True) -> None:
    group = parser.add_argument_group("parameters")
    if takes_file:
        group.add_argument("--config", type=Path, metavar="FILE", help="a YAML file of parameters, or a run.json")
    for name in names:
        field = Parameters.model_fields[name]
        options: dict[str, Any] = {}
        if get_origin(field.annotation) is list:
            options = {"action": "append"} if name == "formula" else {"action": "extend", "nargs": "+"}
        elif field.annotation is bool:
            options = {"action": argparse.BooleanOptionalAction}
        default = f" (default {field.default})" if field.default else ""
        group.add_argument(flag(name), default=argparse.SUPPRESS, help=f"{field.description}{default}", **options)


def parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    top = argparse.ArgumentParser(prog="r2rmse", description="Which metric should pick my regression model?")
    top.add_argument("--version", action="store_true", help="print the version")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    compare = command("compare", "find the model that best predicts a column, and say how well it does")
    compare.add_argument("--format", choices=["table", "csv", "json"], default="table")
    compare.add_argument("--details", action="store_true", help="also show coefficients, importance and every formula")
    compare.add_argument("--save", type=Path, metavar="FILE", help="write the model as JSON, for predict")
    compare.add_argument("--report", type=Path, metavar="FILE", help="write one page of HTML for a colleague")
    _add_parameters(compare, COMPARING)

    predict = command("predict", "write a saved model's predictions for a file's rows, as CSV")
    predict.add_argument("--model", type=Path, required=True, metavar="FILE", help="from compare --save")
    predict.add_argument("--data", required=True, metavar="FILE", help="the rows to predict")
    predict.add_argument("--interval", type=float, metavar="LEVEL", help="add low and high, as for 0.9")
    predict.add_argument("--keep", action="extend", nargs="+", default=[], metavar="COLUMN", help="columns to copy")
    _add_parameters(predict, [name for name in READING if name != "data"], takes_file=False)

    build = command("build", "run every notebook and write the HTML book")
    build.add_argument("--out", type=Path, default=Path("_build"), metavar="DIR", help="default _build")
    _add_parameters(build, BUILDING)

    sweep = command("sweep", "run the showdown over a grid of parameters")
    sweep.add_argument("--vary", action="append", required=True, metavar="NAME=V1,V2", help="repeatable")
    sweep.add_argument("--out", type=Path, default=Path("_sweep"), metavar="DIR", help="default _sweep")
    _add_parameters(sweep, SWEEPING)

    handout = command("handout", "write student notebooks and an answer key")
    handout.add_argument("folder", type=Path, metavar="DIR")
    handout.add_argument("--key", type=Path, metavar="FILE", help="default DIR-key.md, beside the folder")
    _add_parameters(handout, BUILDING)

    census = command("census", "run every rule and family on the census's real tables")
    census.add_argument("--out", type=Path, default=Path("_census"), metavar="DIR", help="default _census")
    census.add_argument(
        "--only",
        action="extend",
        nargs="+",
        metavar="TABLE",
        help="print these tables' scores, and write nothing into DIR",
    )

    for each in (sweep, census):
        each.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, instead of local processes")
    for each in (build, sweep, handout, census):
        each.add_argument(
            "--jobs", type=int, metavar="N", help="parallel processes (default: one per core; for notebooks, at most 4)"
        )
    return top


def _parameters(arguments: argparse.Namespace) -> Parameters:
    """Flags override the parameter file."""
    comparing = arguments.command == "compare"
    stored, recorded = read_config(arguments.config, comparing) if getattr(arguments, "config", None) else ({}, None)
    given = {name: value for name, value in vars(arguments).items() if name in Parameters.model_fields}
    if given.get("split") == "rows":
        stored.pop("split_by", None)
    if "split_by" in given and stored.get("split") == "rows":
        del stored["split"]
    parameters = validate(stored | given)
    if recorded and (parameters.file is None or parameters.file.is_file()):
        from r2rmse.data.sources import checksum

        if checksum(parameters.data) != recorded:
            if "data" not in given:
                raise InputError(
                    f"The data has changed since {arguments.config} was written, so that run cannot be "
                    f"reproduced. To use its parameters on the new data, add --data {parameters.data}"
                )
            print("The data has changed since that run; its parameters are used on the new data.", file=sys.stderr)
    return parameters


def _tell(remarks: Iterable[str]) -> None:
    for remark in remarks:
        print(printable(remark), file=sys.stderr)


def _compare(arguments: argparse.Namespace, parameters: Parameters) -> None:
    from r2rmse.analysis.compare import compare_table
    from r2rmse.data.requested import read, target_of
    from r2rmse.report.comparison import Comparison

    target_of(parameters)
    save, report = (path and path.expanduser() for path in (arguments.save, arguments.report))
    if save and report and save.resolve() == report.resolve():
        raise InputError("--save and --report need two different files.")
    files = {kind: path for kind, path in {MODEL: save, REPORT: report}.items() if path}
    for kind, path in files.items():
        kind.require_free(path)

    with clock("Comparing"):
        result = Comparison.of(compare_table(read(parameters), parameters))
        if save:  # before any printing, which a closed pipe would cut short
            result.model.save(save)
        if report:
            REPORT.write(report, result.to_html())
        remarks = result.remarks if arguments.format == "csv" else []
        if arguments.format == "json":
            text = json.dumps(result.to_dict(arguments.details), indent=2)
        elif arguments.format == "table":
            text = result.details if arguments.details else repr(result)
    if arguments.format == "csv":
        _tell(remarks)
        sys.stdout.buffer.write(result.to_csv().encode())
    else:
        print(text, flush=True)
    _tell(f"The {kind.name} is in {path}." for kind, path in files.items())


def _predict(arguments: argparse.Namespace, parameters: Parameters) -> None:
    from r2rmse.analysis.predict import predict_file
    from r2rmse.models.saved import load_model
    from r2rmse.report.export import write_csv

    model = load_model(arguments.model)
    with clock("Predicting"):
        predictions, remarks = predict_file(model, parameters, arguments.interval, arguments.keep)
    _tell(remarks)
    write_csv(predictions, sys.stdout.buffer)


def _census(arguments: argparse.Namespace) -> None:
    from r2rmse.publish.census import census, some_tables

    if arguments.only:
        print(some_tables(arguments.only, arguments.jobs, arguments.scheduler), end="")
    else:
        print(*census(arguments.out, arguments.jobs, arguments.scheduler), sep="\n")


def _run(arguments: argparse.Namespace) -> None:
    parameters = _parameters(arguments)
    if getattr(arguments, "jobs", None) is not None and arguments.jobs < 1:
        raise InputError("--jobs must be at least 1.")
    if arguments.command == "compare":
        _compare(arguments, parameters)
    elif arguments.command == "predict":
        _predict(arguments, parameters)
    elif arguments.command == "census":
        _census(arguments)
    elif arguments.command == "build":
        from r2rmse.publish.build import build

        print(build(parameters, arguments.out, arguments.jobs))
    elif arguments.command == "sweep":
        from r2rmse.publish.sweep import sweep

        print(*sweep(parameters, arguments.vary, arguments.out, arguments.jobs, arguments.scheduler), sep="\n")
    else:
        from r2rmse.publish.handout import handout

        print(*handout(parameters, arguments.folder, arguments.key, arguments.jobs), sep="\n")


def _complain(message: str) -> None:
    with suppress(OSError):  # after a hang-up there is no terminal to write to
        print("r2rmse:", "\n".join(map(printable, message.splitlines())), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, or 1 if the work failed, 2 for bad input and 130 if interrupted."""
    write_in_any_encoding()
    top = parser()
    arguments, extra = top.parse_known_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print(version("r2rmse"))
        return 0
    if arguments.command is None:
        top.print_help(sys.stderr)
        return 2
    try:
        if extra:
            names = OPTIONS.get(arguments.command, BUILDING)
            raise unknown(f"{arguments.command} option", extra[0].split("=")[0], map(flag, names))
        with naming_flags(), stopping_tidily():
            _run(arguments)
    except BrokenPipeError:  # whatever reads the output, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, RunError, OSError) as error:
        _complain(str(error))
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        _complain(OUT_OF_MEMORY)
        return 1
    except KeyboardInterrupt as stop:
        _complain(f"Interrupted{stop}.")
        return 130
    return 0
