"""Reading lines in batches, so that a file goes quickly and a slow pipe is not kept waiting."""

import codecs
import io
from collections.abc import Iterator

LONGEST_LINE = 256 << 20
_CHUNK = 1 << 20


def line_batches(source: io.BufferedIOBase, encoding: str) -> Iterator[list[str]]:
    """The lines that each read completes. Bytes that aren't text become lone surrogates."""
    characters = codecs.getincrementaldecoder(encoding)("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    pieces: list[str] = []
    length = 0
    while chunk := source.read1(_CHUNK):
        ending, *lines = decoder.decode(chunk).split("\n")
        pieces.append(ending)
        length += len(ending)
        if length > LONGEST_LINE:
            raise ValueError(f"a line is longer than the limit of {LONGEST_LINE:,} characters")
        if lines:
            first, pieces = "".join(pieces), [lines.pop()]
            length = len(pieces[0])
            yield [first, *lines]
    if last := "".join(pieces) + decoder.decode(b"", final=True).rstrip("\n"):
        yield [last]
