"""Listen on loopback, and lead each address to its view or action."""

import os
import secrets
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import cast, get_args

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from rebut.core.errors import UserError, explained
from rebut.core.plain import digest
from rebut.messages import Locale, Message, say
from rebut.project.jobs import end_programs
from rebut.project.workspace import load_settings
from rebut.web import actions, fix, history, panel, roster, tasks
from rebut.web.context import Notice, Page, PageRequest, View
from rebut.web.controls import reworded
from rebut.web.guard import Guard
from rebut.web.pages import STATIC, prepare, render

Action = Callable[[PageRequest], Notice | None]

_VIEWS: dict[str, Callable[[PageRequest], View]] = {
    "": panel.review,
    "code": panel.code,
    "reviews": history.reviews,
    "roles": roster.roles,
    "tasks": tasks.console,
}
_ACTIONS: dict[str, Action] = {
    "review": actions.review,
    "rule": actions.rule,
    "waive": actions.waive,
    "decide": actions.decide,
    "fix": fix.fix,
    "apply": fix.apply,
    "discard": fix.discard,
    "save-role": roster.save,
    "create-role": roster.create,
    "remove-role": roster.remove,
    "allow": roster.allow,
    "revoke": roster.revoke,
    "batch-pause": tasks.pause,
    "batch-resume": tasks.resume,
    "batch-accept": tasks.accept,
    "batch-narrow": tasks.narrow,
    "batch-budget": tasks.budget,
    "batch-close": tasks.close,
    "cancel": lambda request: request.page.cancel(),
    "dismiss": lambda request: request.page.notify(None),
}


def serve(page: Page, port: int) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = os.strerror(error.errno or 0).lower()
        raise UserError(Message("page.port-taken", port=port, why=why)) from None
    token = secrets.token_hex(16)
    routes = [
        Mount("/static", StaticFiles(directory=STATIC)),
        _pictures(page),
        _patch(page),
        *(_view(page, name, view) for name, view in _VIEWS.items()),
        *(_action(page, name, action) for name, action in _ACTIONS.items()),
    ]
    app = Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)]), token, partial(_language, page))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/", flush=True)
    lang = _language(page)
    print(say(Message("page.link-warning"), lang), file=sys.stderr)
    prepare(lang)
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", proxy_headers=False, timeout_graceful_shutdown=1
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    page.cancel()
    end_programs()


def _view(page: Page, name: str, view: Callable[[PageRequest], View]) -> Route:
    def show(http: Request) -> Response:
        lang, activity, theme = _language(page, http), page.activity(), http.cookies.get("rebut-theme", "")
        frame = {"served": True, "theme": theme, "activity": activity, "version": "", "page": name}
        try:
            with page.workspace() as ws:
                if view is panel.review:
                    # It is asked for again and again, and can be large.
                    frame["version"] = digest(panel.version(ws), repr(activity))
                elif view is tasks.console:
                    frame["version"] = digest(tasks.version(PageRequest(page, ws, http.query_params)), repr(activity))
                if frame["version"] and http.headers.get("if-none-match") == frame["version"]:
                    return Response(status_code=304)
                template, values = view(PageRequest(page, ws, http.query_params))
                return HTMLResponse(render(template, lang, project=ws.repo.root.name, **frame, **values))
        except Exception as error:
            if os.environ.get("REBUT_DEBUG") and not isinstance(error, UserError | OSError):
                raise
            frame |= {"project": page.folder.name, "version": "", "trouble": explained(error)}
            return HTMLResponse(render("trouble.html", lang, **frame), 400)

    return Route(f"/{name}", show)


def _pictures(page: Page) -> Route:
    def show(http: Request) -> Response:
        with page.workspace() as ws:
            path = ws.pictures.path(http.path_params["id"])
        return FileResponse(path) if path else Response(status_code=404)

    return Route("/pictures/{id}", show)


def _patch(page: Page) -> Route:
    def download(http: Request) -> Response:
        with page.workspace() as ws:
            path = panel.patch_file(PageRequest(page, ws, http.query_params))
        return FileResponse(path, media_type="text/x-patch", filename=path.name) if path else Response(status_code=404)

    return Route("/patch", download)


def _action(page: Page, name: str, action: Action) -> Route:
    def act(http: Request, fields: QueryParams) -> Response:
        try:
            with page.workspace() as ws:
                if notice := action(PageRequest(page, ws, fields)):
                    page.notify(notice)
        except Exception as error:
            return PlainTextResponse(
                say(reworded(explained(error)), _language(page, http)).encode(errors="backslashreplace"), 400
            )
        return Response(status_code=204)

    async def receive(http: Request) -> Response:
        return await run_in_threadpool(act, http, QueryParams(await http.body()))

    return Route(f"/do/{name}", receive, methods=["POST"])


def _language(page: Page, http: Request | None = None) -> Locale:
    """As chosen on the page, on the command line, in the settings, or in the browser."""
    wishes = [http.cookies.get("rebut-lang") if http else None, page.lang]
    with suppress(UserError, OSError):
        wishes.append(load_settings().lang)
    wishes.append(http.headers.get("accept-language", "")[:2] if http else None)
    return cast(Locale, next((wish for wish in wishes if wish in get_args(Locale)), "en"))
