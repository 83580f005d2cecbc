"""rdata's parser of R's usual format, made quick on long columns of text.

rdata works out each string's type and flags afresh, which takes ten times as long as the rest of a table. It
has no public hook for that, so pyproject.toml holds it to the minor release whose private names are used here.
"""

from typing import Any

from rdata.parser import RObject, RObjectType
from rdata.parser._xdr import ParserXDR

#: A string starts with its flags and its length.
_HEADER_BYTES = 8


class QuickStrings(ParserXDR):
    """A string that starts like one that rdata has parsed differs from it only in its text."""

    def _parse_vector_value(self, reference_list: Any, bytecode_rep_list: Any = None) -> list[RObject]:
        elements = []
        parsed: dict[bytes, RObject] = {}
        for _ in range(self.parse_int()):
            header = self.file.read(_HEADER_BYTES)
            element = parsed.get(header)
            if element is None:
                self.file.seek(self.file.tell() - len(header))
                element = self.parse_R_object(reference_list, bytecode_rep_list)
                if element.info.type is RObjectType.CHAR and not element.info.attributes:
                    parsed[header] = element
            elif element.value:  # NA and the empty string have no text
                element = RObject(element.info, self.file.read(len(element.value)), None, None)
            elements.append(element)
        return elements
