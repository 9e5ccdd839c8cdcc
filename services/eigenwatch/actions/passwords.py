"""Hashing the passwords that users choose."""

import hashlib
import hmac
import secrets
import threading
import unicodedata

from eigenwatch.common.errors import InputError

SHORTEST, LONGEST = 10, 200
COST = (2**15, 8, 3)  # scrypt's N, r and p: 32 MB
NOBODY = "scrypt${}${}${}$00$00".format(*COST)
"""Matches no password, and takes as long to check as a real hash."""
_hashing = threading.Semaphore(2)  # a flood of sign-ins must not take the cameras' cores


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"a password needs {SHORTEST} to {LONGEST} characters")
    salt = secrets.token_hex(16)
    return "$".join(["scrypt", *map(str, COST), salt, _derive(password, salt, *COST)])


def matches(password: str, stored: str) -> bool:
    _, n, r, p, salt, expected = stored.split("$")
    return hmac.compare_digest(_derive(password, salt, int(n), int(r), int(p)), expected)


def _derive(password: str, salt: str, n: int, r: int, p: int) -> str:
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")  # keyboards differ in how they spell "é"
    with _hashing:
        return hashlib.scrypt(typed, salt=bytes.fromhex(salt), n=n, r=r, p=p, maxmem=256 * n * r, dklen=32).hex()
