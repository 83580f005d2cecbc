"""SAS, Stata and SPSS files."""

import re
from typing import Any

import pandas as pd
import pyreadstat

from r2rmse.data.cells import noted
from r2rmse.data.read.archives import Content, first_bytes, opened
from r2rmse.data.read.damage import misnamed, parsing, wrong_encoding
from r2rmse.data.read.labels import apply_labels
from r2rmse.data.read.options import Options
from r2rmse.errors import InputError

#: What each format is called, how its files begin, and what reads them.
_FORMATS: dict[str, tuple[str, bytes, Any]] = {
    ".xpt": ("a SAS transport file", rb"HEADER RECORD|\*\*COMPRESSED", pyreadstat.read_xport),
    ".sas7bdat": ("a SAS data set", rb"(?s).{12}\xc2\xea\x81", pyreadstat.read_sas7bdat),
    ".dta": ("a Stata file", rb"<stata_dta>|[\x66-\x73][\x00-\x02]", pyreadstat.read_dta),
    ".sav": ("an SPSS file", rb"(?s)\$FL|.{8}ENCRYPTED", pyreadstat.read_sav),
    ".zsav": ("an SPSS file", rb"(?s)\$FL|.{8}ENCRYPTED", pyreadstat.read_sav),
}


def _parsed(content: Content, suffix: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    kind, signature, read = _FORMATS[suffix]
    start = first_bytes(content)
    if not re.match(signature, start):
        raise misnamed(kind)
    if start[8:17] == b"ENCRYPTED":
        raise InputError("It is protected by a password. Save a copy without one.")
    if start.startswith(b"**COMPRESSED"):
        raise InputError("It was written by PROC CPORT, which only SAS reads. Export it with the XPORT engine.")
    source = opened(content) if isinstance(content, bytes) else content
    iconv_name = encoding.replace("_", "-").removesuffix("-sig") if encoding else None
    with parsing(kind):
        try:
            return read(source, encoding=iconv_name)
        except UnicodeDecodeError:
            raise wrong_encoding("Its text", encoding) from None
        except pyreadstat.ReadstatError as error:
            if "requested encoding" in str(error):
                raise wrong_encoding("Its text", encoding) from None
            if re.search("unsupported|not supported", str(error)):
                raise InputError(f"It cannot be read as {kind} ({error}). Save it as CSV.") from None
            raise


def read_statistical(content: Content, suffix: str, options: Options) -> pd.DataFrame:
    """SAS, Stata or SPSS. Codes that the file declares missing are gaps."""
    table, about = _parsed(content, suffix, options.encoding)
    notes: list[str] = []
    for name, labels in about.variable_value_labels.items():
        table[name] = apply_labels(name, table[name], labels, notes)
    return noted(options.tidy(table), notes)
