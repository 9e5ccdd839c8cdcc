"""Refusing a mistyped query parameter, which would otherwise widen a filter to everything."""

import difflib

from fastapi import Request
from fastapi.dependencies.models import Dependant

from eigenwatch.common.errors import InputError


async def refuse_unknown_parameters(request: Request) -> None:
    if request.query_params and request.scope["path"].startswith("/api/"):
        known = _query_parameters(request.scope["route"].dependant)
        for name in request.query_params.keys() - known:
            advice = "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(name[:100], known, 1))
            raise InputError(f"there is no parameter {name[:100]!r}{advice}")


def _query_parameters(dependant: Dependant) -> set[str]:
    return {field.alias for field in dependant.query_params}.union(*map(_query_parameters, dependant.dependencies))
