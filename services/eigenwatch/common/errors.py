"""Errors whose text is written for the operator."""


class EigenwatchError(Exception):
    """Something the operator can put right. The text names the cause and holds no secret."""


class InputError(EigenwatchError):
    """One file, name or request cannot be used. A batch goes on without it."""


class NotFoundError(InputError):
    """No such person, visit, camera or model."""


class ChoiceNeededError(InputError):
    """The request can be read in two ways, and the operator must say which."""


class StaleError(InputError):
    """What the operator wants to change is no longer as they saw it."""


class UnavailableError(EigenwatchError):
    """A server or the disk cannot take the work now. Trying again later is safe."""
