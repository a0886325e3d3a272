"""Serves the audit pages to one person on this machine, and takes their corrections.

The address holds a secret, so that no other site or user can read the pages or post to them.
"""

import json
import mimetypes
import secrets
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError

from pipeline.audit.corrections import Change, Editor
from pipeline.audit.rebuilder import Rebuilder
from pipeline.common.errors import GazecapError, describe
from pipeline.layout import REPORTS, SCRATCH

HOST, MAX_BODY = "127.0.0.1", 1 << 20
CHANGES = ("save", "undo", "redo")
ADDRESS = SCRATCH / "audit-address"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _last_address() -> tuple[int, str]:
    """The same port and secret again, so that a tab that is still open goes on where it was."""
    try:
        port, secret = ADDRESS.read_text().split()
        return int(port), secret
    except (OSError, ValueError):
        return 0, secrets.token_urlsafe(18)


class AuditServer(ThreadingHTTPServer):
    def __init__(self, editor: Editor, port: int = 0) -> None:
        last_port, self.secret = _last_address()
        try:
            super().__init__((HOST, port or last_port), _Handler)
        except OSError:  # whatever has that port now may have been sent the secret
            super().__init__((HOST, port), _Handler)
            self.secret = secrets.token_urlsafe(18)
        self.editor, self.rebuilder, self.saving = editor, Rebuilder(), threading.Lock()
        ADDRESS.touch(0o600)
        ADDRESS.write_text(f"{self.server_port} {self.secret}")

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.server_port}/{self.secret}/audit/index.html"

    def answer(self, action: str, content: dict[str, Any]) -> dict[str, Any]:
        """With what the files now say. `outdated` means that a change was made to something that is no longer so."""
        with self.saving:
            trial, outdated = content.get("trial"), False
            if action == "save":
                outdated = not self.editor.save(Change(**content))
            elif action in ("undo", "redo"):
                trial = self.editor.retrace(action)
            if action in CHANGES and not outdated:
                self.rebuilder.ask()
            found = {
                "trial": trial,
                "outdated": outdated,
                "undo": bool(self.editor.done),
                "redo": bool(self.editor.undone),
            }
            try:
                if action != "status":
                    found["saved"] = self.editor.state(None if trial is None else str(trial))
            except GazecapError as error:  # in another file, so a change itself is saved
                found["problem"] = str(error)
            return found | self.rebuilder.status


class _Handler(BaseHTTPRequestHandler):
    server: AuditServer
    timeout = 30

    def log_message(self, format: str, *args: Any) -> None:
        """The addresses hold the secret, so they are not printed."""

    def handle(self) -> None:
        with suppress(ConnectionError):  # a tab was closed or reloaded before its answer came
            super().handle()

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "text/plain; charset=utf-8") -> None:
        self.send_response(status)
        for name, value in (HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _own_path(self) -> str | None:
        """The path after the secret. The Host must be this machine's too, or a site's name could be pointed at it."""
        secret, _, rest = unquote(self.path.partition("?")[0]).lstrip("/").partition("/")
        is_local = self.headers.get("Host", "").rpartition(":")[0] in (HOST, "localhost")
        if is_local and secrets.compare_digest(secret.encode(), self.server.secret.encode()):
            return rest
        self._send(HTTPStatus.FORBIDDEN, b"Open the whole address that gazecap audit --edit printed.")
        return None

    def do_GET(self) -> None:
        if (name := self._own_path()) is None:
            return
        if name == "audit/mode.js":
            self._send(HTTPStatus.OK, b"gazecap.editable = true;\n", "text/javascript")
            return
        reports, kind = Path.cwd().resolve() / REPORTS, mimetypes.guess_type(name)[0] or "text/plain"
        try:
            path = (reports / name).resolve()
            if not path.is_relative_to(
                reports
            ):  # the pages link to the gallery, and that to the other reports
                raise FileNotFoundError
            body = path.read_bytes()
        except (OSError, ValueError):
            self._send(HTTPStatus.NOT_FOUND, b"No such page.", kind)  # or Firefox reports a wrong type
            return
        self._send(HTTPStatus.OK, body, kind)

    def do_POST(self) -> None:
        if (action := self._own_path()) is None:
            return
        size = self.headers.get("Content-Length", "")
        from_page = self.headers.get("Origin") == f"http://{self.headers['Host']}"
        if not from_page or self.headers.get_content_type() != "application/json":
            self._send(HTTPStatus.FORBIDDEN, b"Changes are taken only from the audit page.")
            return
        if (
            action not in ("state", "status", *CHANGES)
            or not size.isdecimal()
            or len(size) > 9
            or int(size) > MAX_BODY
        ):
            self._send(HTTPStatus.BAD_REQUEST, b"Not a request that the audit page makes.")
            return
        try:
            answer = self.server.answer(action, dict(json.loads(self.rfile.read(int(size)))))
        except ValidationError as error:
            detail = error.errors()[0]
            self._send(
                HTTPStatus.BAD_REQUEST, f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}".encode()
            )
            return
        except (GazecapError, OSError, ValueError, TypeError, RecursionError) as error:
            cause = describe(error) if isinstance(error, OSError) else str(error)
            self._send(HTTPStatus.BAD_REQUEST, cause.encode(errors="replace"))
            return
        self._send(HTTPStatus.OK, json.dumps(answer).encode(), "application/json")
