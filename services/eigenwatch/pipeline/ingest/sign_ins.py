"""Keeps a wrong password from locking a camera's account, which Hikvision and Dahua do after five to seven tries."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from eigenwatch.common.addresses import account_of, spellings
from eigenwatch.pipeline.ingest.failures import SignInRefusedError

Opened = TypeVar("Opened")
MOST_REFUSALS = 2  # before a wait; enough for both spellings of a password
FIRST_WAIT, LONGEST_WAIT = 360, 3600  # seconds
TRUSTED = 10  # seconds after a sign-in, in which the account's other streams need not take turns


@dataclass
class _Account:
    spelling: int = 0
    """The one that last worked."""
    trying: int = 0
    refusals: int = 0
    waits: int = 0
    reason: str = ""
    accepted_at: float = -math.inf
    waits_until: float = -math.inf


class SignIns:
    """A camera's two streams, and all the channels of a recorder, share an account and so share its few tries."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._changed = clock, threading.Condition()
        self._accounts: dict[str, _Account] = {}

    def open(self, url: str, attempt: Callable[[str], Opened]) -> Opened:
        """Tries each spelling of the address until one is not refused."""
        urls = spellings(url)
        with self._changed:
            account = self._account(url)
            self._changed.wait_for(lambda: self._has_room(account, len(urls)))
            if account.refusals and self._clock() >= account.waits_until:
                account.refusals, account.waits = 0, account.waits + 1
            if account.refusals + len(urls) > MOST_REFUSALS:
                raise SignInRefusedError(account.reason)
            account.trying += len(urls)
        try:
            for index in sorted(range(len(urls)), key=lambda index: index != account.spelling):
                try:
                    opened = attempt(urls[index])
                except SignInRefusedError as error:
                    self._refused(account, str(error))
                    continue
                with self._changed:
                    account.spelling, account.accepted_at = index, self._clock()
                    account.refusals = account.waits = 0
                return opened
            raise SignInRefusedError(account.reason)
        finally:
            with self._changed:
                account.trying -= len(urls)
                self._changed.notify_all()

    def wait_after_refusal(self, url: str) -> float:
        """In seconds. It doubles for as long as the account is refused."""
        with self._changed:
            return _wait(self._account(url))

    def forget(self, url: str) -> None:
        with self._changed:
            self._accounts.pop(account_of(url), None)

    def _account(self, url: str) -> _Account:
        return self._accounts.setdefault(account_of(url), _Account())

    def _has_room(self, account: _Account, tries: int) -> bool:
        is_trusted = self._clock() < account.accepted_at + TRUSTED
        return is_trusted or not account.trying or account.trying + account.refusals + tries <= MOST_REFUSALS

    def _refused(self, account: _Account, reason: str) -> None:
        with self._changed:
            account.refusals += 1
            account.reason, account.accepted_at = reason, -math.inf
            account.waits_until = self._clock() + _wait(account)


def _wait(account: _Account) -> float:
    return min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(account.waits, 30))
