"""The types that requests and answers share."""

import base64
import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import Annotated, Any, Generic, Self, TypeVar

from fastapi import Query, Response
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

Item = TypeVar("Item")


def _from_seconds(value: Any) -> Any:
    return datetime.fromtimestamp(value, UTC) if isinstance(value, int | float) else value


def _plausible(time: datetime) -> datetime:
    if not 1970 <= time.year < 9000:
        raise ValueError("the year must be from 1970 to 8999")
    return time


def _keeping_a_date(value: Any, parse: ValidatorFunctionWrapHandler) -> date:
    time: datetime = parse(value)
    return time.date() if re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)) else time


Time = Annotated[datetime, BeforeValidator(_from_seconds)]
GivenTime = Annotated[datetime, AfterValidator(_plausible)]
Bound = Annotated[
    GivenTime, WrapValidator(_keeping_a_date), Field(description="A time, or a date, which stands for that whole day.")
]
Id = Annotated[str, StringConstraints(pattern=r"^[^\x00]+$", max_length=100)]
Ids = Annotated[list[Id], Field(min_length=1, max_length=100), AfterValidator(lambda ids: [*dict.fromkeys(ids)])]
Text = Annotated[str, StringConstraints(max_length=2000)]
"""Whatever stores it applies its own, tighter rules."""
Limit = Annotated[int, Query(ge=1, le=500, description="The most items to give.")]
CacheKey = Annotated[str | None, Query(description="Ignored. A new value makes a browser load the picture again.")]
Version = Annotated[Id | None, Query(description="The `version` that you last read. Any other by now gets 412.")]
Number = Annotated[int, Field(ge=0, lt=2**31)]
# Lists, since tools for OpenAPI stumble over the schema of a tuple.
BoxList = Annotated[list[float], Field(description="Left, top, width and height, in pixels.")]
Corner = Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(min_length=2, max_length=2)]
PolygonLists = Annotated[list[list[Corner]], Field(description="Corners are [x, y], in shares of the picture.")]
JPEG: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/jpeg": {}}}}}


class Given(BaseModel):
    """A request's body. A mistyped field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Recipient(Given):
    """Who is to get some faces."""

    person: Id | None = None
    name: Text | None = None
    """Instead of `person`. Somebody new is enrolled from these faces."""
    only_new: bool = False
    """Refuses a `name` that somebody has, with 412."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.person is None) == (self.name is None):
            raise ValueError("give either person or name")
        return self


class Shown(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Received(Shown):
    person: str
    """The id of the person who has the faces now."""


class Page(Shown, Generic[Item]):
    items: list[Item]
    next: str | None = None
    """Send this as `after` to get the next page. It is null on the last."""


def page_of(found: Sequence[Any], limit: int, cursor: Callable[[Any], object]) -> dict[str, Any]:
    """`found` has one item more than `limit` if there is another page."""
    return {"items": found[:limit], "next": str(cursor(found[limit - 1])) if len(found) > limit else None}


def jpeg_url(data: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"


def jpeg(data: bytes) -> Response:
    return Response(data, media_type="image/jpeg")
