"""Names that users choose, and ids that we do."""

import hashlib
import re
import unicodedata

from eigenwatch.common.errors import InputError

MAX_NAME_LENGTH = 100


def clean_name(name: str) -> str:
    """One spelling, whichever keyboard or file system it came from."""
    if len(name) > 4 * MAX_NAME_LENGTH or len(name := normal_form(name)) > MAX_NAME_LENGTH:
        raise InputError(f"a name can have at most {MAX_NAME_LENGTH} characters")
    if not name:
        raise InputError("a name cannot be empty")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"the name {name!a} holds a control character or is not valid UTF-8")
    return name


def normal_form(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """Equal for two names that a user would call the same."""
    return clean_name(name).casefold()


def derived_id(*parts: object) -> str:
    """The same parts always give the same id, which makes a write safe to repeat."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def file_name(name: str) -> str:
    """A name as one harmless part of a path, on any system."""
    return re.sub(r"[^\w.' -]", "_", name).strip(". -")[:60] or "person"
