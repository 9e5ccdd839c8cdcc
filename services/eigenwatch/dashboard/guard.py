"""Everything that a request must pass before its body is read. A new route is private by default."""

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from eigenwatch.common.errors import EigenwatchError
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.callers import ADMINS_ONLY, address_of, identify
from eigenwatch.dashboard.limits import ANONYMOUS_PER_SECOND, RateLimit, limited_body
from eigenwatch.dashboard.origins import check_host, check_origin
from eigenwatch.dashboard.problems import problem_response

READING = ("GET", "HEAD")
OWN_ACCOUNT = ("/api/session", "/api/session/password")
HEADERS = {
    b"content-security-policy": (
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._backend = app, backend
        self._known = RateLimit(backend.settings.requests_per_second)
        self._anonymous = RateLimit(ANONYMOUS_PER_SECOND)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A browser's cache is a copy that forgetting somebody could not reach.
        caching = b"no-cache" if scope["path"].startswith(("/public/", "/app/")) else b"no-store"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS.items(), (b"cache-control", caching)]
            await send(message)

        request, answer = Request(scope, receive), self._app
        try:
            await self._admit(request)
            receive = limited_body(request)
        except (HTTPException, EigenwatchError) as error:
            answer = problem_response(request, error)
            if answer.status_code == 401 and scope["path"] == "/":
                answer = RedirectResponse("sign-in", 303)
        await answer(scope, receive, send_with_headers)

    async def _admit(self, request: Request) -> None:
        method, path = request.method, request.scope["path"]
        if method in READING and path == "/healthz":
            return
        check_host(request, self._backend.settings)
        check_origin(request, self._backend.settings)
        if "\0" in path or b"%00" in request.scope["query_string"]:
            raise HTTPException(400, "the address holds a NUL character")
        is_public = (method, path) == ("POST", "/api/session") or (
            method in READING and (path == "/sign-in" or path.startswith("/public/"))
        )
        if caller := await run_in_threadpool(identify, self._backend.database, request):
            self._known.spend(caller.id)
        else:
            self._anonymous.spend(address_of(request))
        if is_public:
            return
        if caller is None:
            raise HTTPException(401, "sign in, or send an API token", {"WWW-Authenticate": "Bearer"})
        if caller.role != "admin" and method not in READING and path not in OWN_ACCOUNT:
            raise HTTPException(403, ADMINS_ONLY)
        request.state.caller = caller
