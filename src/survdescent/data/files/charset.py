"""Decode text that does not declare its character encoding."""

import chardet

from survdescent.core.errors import InputError


def decode_text(source: str, raw: bytes) -> tuple[str, str]:
    """The name of the detected codec, and the text."""
    encoding = chardet.detect(
        raw,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=max(len(raw), 1),  # the first non-ASCII character may be in the last row
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{source} is not text in a known encoding. Save it as UTF-8 CSV or xlsx.")
    try:
        return encoding, raw.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is damaged or truncated: {error}.") from error
