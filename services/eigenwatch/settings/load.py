"""Reading settings, and saying what is wrong with them."""

import difflib
import os
import re
import tomllib
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from eigenwatch.common.errors import InputError
from eigenwatch.settings.site import Settings

SETTINGS_FILE = "eigenwatch.toml"
PREFIX = "EIGENWATCH_"
MAX_FILE_BYTES = 4_000_000
# The parser's memory grows with the square of a key's dotted parts, and by about a kilobyte for each part in all.
MOST_KEY_PARTS, MOST_PARTS = 16, 200_000
_PART = re.compile(r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?""")
_NOT_A_KEY = r"""#.*|"{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}|'{3}(?:[^']|'(?!''))*+'{0,5}"""
_KEY = re.compile(rf"{_NOT_A_KEY}|((?:{_PART.pattern})(?:[ \t]*+\.[ \t]*+(?:{_PART.pattern}))*+)[ \t]*+([=\]])?")

Checked = TypeVar("Checked", bound=BaseModel)


def load_settings(folder: Path, overrides: Mapping[str, Any] | None = None) -> Settings:
    path = folder / SETTINGS_FILE
    values = _read(path) if path.exists() else {}
    if isinstance(values.get("weights"), str):
        values["weights"] = folder / Path(values["weights"]).expanduser()
    try:
        return checked(Settings, _merged(_merged(values, _environment()), overrides or {}))
    except InputError as error:
        raise InputError(f"settings ({path} and {PREFIX}* variables): {error}") from None


def checked(kind: type[Checked], values: Mapping[str, Any]) -> Checked:
    """Validates, and explains a failure by key. Values are never repeated: they may be passwords."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise InputError("; ".join(_explain(kind, problem) for problem in error.errors()[:5])) from None


def keys(kind: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """The dotted name of every setting and section."""
    for name, field in kind.model_fields.items():
        yield prefix + name
        for inner in (field.annotation, *typing.get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from keys(inner, f"{prefix}{name}.")


def _explain(kind: type[BaseModel], problem: Mapping[str, Any]) -> str:
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    if problem["type"] != "extra_forbidden":
        return f"{place}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
    typed = ".".join(part for part in problem["loc"] if isinstance(part, str)).lower()
    valid = list(keys(kind))
    misplaced = [key for key in valid if key.rpartition(".")[2] == typed.rpartition(".")[2]]
    nearest = difflib.get_close_matches(typed, misplaced or valid, 1, cutoff=0)[0]
    return f"{place} is not a setting; the nearest is {nearest}"


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_FILE_BYTES // 10**6} MB")
        _check_keys(path, text := path.read_text(encoding="utf-8-sig"))
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None


def _check_keys(path: Path, text: str) -> None:
    total = 0
    for key in _KEY.finditer(text):
        parts = sum(1 for _ in _PART.finditer(key[1] or ""))
        if parts > MOST_KEY_PARTS:
            raise InputError(f"{path}: a key is over the limit of {MOST_KEY_PARTS} dotted parts")
        if (total := total + parts * bool(key[2])) > MOST_PARTS:
            raise InputError(f"{path}: over the limit of {MOST_PARTS:,} keys")


def _environment() -> dict[str, Any]:
    if not any(name.upper().startswith(PREFIX) for name in os.environ):
        return {}
    from pydantic_settings import EnvSettingsSource, SettingsError

    kind: Any = Settings
    try:
        return EnvSettingsSource(
            kind, case_sensitive=False, env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True
        )()
    except SettingsError as error:
        raise InputError(f"{PREFIX}* variables: {error}; write lists and tables as JSON") from None


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged
