"""The protocol: diagnostics, hovers and quick fixes, in the editor's own positions."""

import asyncio
import os
import signal
import sys
from argparse import Namespace
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from symcheck.errors import Location
from symcheck.lsp.lines import Lines
from symcheck.lsp.messages import ERROR, WAITING, Buffer, Fix, Note, View
from symcheck.lsp.scheduler import Scheduler
from symcheck.report import Verdict
from symcheck.running.watchdog import Limits

STATUS = "$/symcheck/status"  # a client may ignore it
_SEVERITIES: dict[str, lsp.DiagnosticSeverity] = {
    **dict.fromkeys((Verdict.REFUTED, ERROR), lsp.DiagnosticSeverity.Error),
    Verdict.SUSPECT: lsp.DiagnosticSeverity.Warning,
    Verdict.CONDITIONAL: lsp.DiagnosticSeverity.Information,
    **dict.fromkeys((Verdict.UNKNOWN, Verdict.UNREAD, WAITING), lsp.DiagnosticSeverity.Hint),
}
_CHECKED = (".tex", ".ltx", ".latex", ".rnw", ".md", ".markdown", ".qmd", ".rmd", ".mdx", ".rst")
_ONLY_READ = (".sty", ".cls", ".def")
_BY_LANGUAGE = {
    **dict.fromkeys(("latex", "tex", "plaintex"), ".tex"),
    **{"markdown": ".md", "quarto": ".qmd", "rmd": ".rmd", "restructuredtext": ".rst"},
}


@dataclass
class _Shown:
    """The last view of a buffer."""

    buffer: Buffer
    view: View
    encoding: str
    fixes: dict[Location, Future[list[Fix]]] = field(default_factory=dict)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.buffer.text, self.encoding)

    def range(self, start: int, end: int) -> lsp.Range:
        return lsp.Range(*(lsp.Position(*self.lines.position(at)) for at in (start, end)))

    def notes_in(self, start: lsp.Position, end: lsp.Position) -> list[Note]:
        first, last = (self.lines.offset(at.line, at.character) for at in (start, end))
        spans = ((note, self.lines.span(note.place)) for note in self.view.notes)
        return [note for note, span in spans if span[0] <= last and first <= span[1]]

    def diagnostic(self, note: Note) -> lsp.Diagnostic:
        where, severity = self.range(*self.lines.span(note.place)), _SEVERITIES[note.state]
        return lsp.Diagnostic(where, note.message, severity, code=note.state, source="symcheck")

    @cached_property
    def diagnostics(self) -> list[lsp.Diagnostic]:
        return [self.diagnostic(note) for note in self.view.notes if note.state in _SEVERITIES]


class Server:
    def __init__(self, limits: Limits, allowed: tuple[Path, ...], runs_python: bool) -> None:
        """Only the command line says whether Python is run: no client's setting is ever read."""
        self._allowed, self._runs_python = allowed, runs_python
        self._documents = Scheduler(limits, self._arrive)
        self._programs = Scheduler(limits, self._arrive)  # so that none holds up a document
        self._buffers: dict[str, Buffer] = {}
        self._shown: dict[str, _Shown] = {}
        self._news = asyncio.Event()
        # pygls would apply a partial change by Python's idea of a line, not the protocol's.
        self.client = LanguageServer("symcheck", version("symcheck"), lsp.TextDocumentSyncKind.Full)
        quick_fixes = lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix])
        for method, options, handler in (
            (lsp.TEXT_DOCUMENT_DID_OPEN, None, lambda params: self._open(params)),
            (lsp.TEXT_DOCUMENT_DID_CHANGE, None, lambda params: self._change(params)),
            (lsp.TEXT_DOCUMENT_DID_SAVE, None, lambda params: self._save(params)),
            (lsp.TEXT_DOCUMENT_DID_CLOSE, None, lambda params: self._close(params)),
            (lsp.WORKSPACE_DID_CHANGE_CONFIGURATION, None, lambda params: None),
            (lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, None, lambda params: self._touch(params)),
        ):
            self.client.feature(method, options)(handler)

        @self.client.feature(lsp.TEXT_DOCUMENT_HOVER)
        async def hover(params: lsp.HoverParams) -> lsp.Hover | None:
            return await self._hover(params)

        @self.client.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, quick_fixes)
        async def actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
            return await self._actions(params)

    def run(self) -> None:
        try:
            self.client.start_io()
        finally:
            self._documents.stop()
            self._programs.stop()

    def _open(self, params: lsp.DidOpenTextDocumentParams) -> None:
        self._loop = asyncio.get_running_loop()
        self._update(params.text_document.uri, is_saved=True)

    def _change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        self._update(params.text_document.uri, is_saved=False)

    def _save(self, params: lsp.DidSaveTextDocumentParams) -> None:
        uri = params.text_document.uri
        if (buffer := self._buffers.get(uri)) and buffer.is_python:
            self._update(uri, is_saved=True)
        elif buffer:
            self._documents.saved(but=uri)

    def _touch(self, params: lsp.DidChangeWatchedFilesParams) -> None:
        if any(change.uri not in self._buffers for change in params.changes):
            self._documents.saved()

    def _close(self, params: lsp.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._documents.close(uri)
        self._programs.close(uri)
        self._shown.pop(uri, None)
        if self._buffers.pop(uri, None):
            self.client.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
        self._announce()

    def _update(self, uri: str, is_saved: bool) -> None:
        workspace = self.client.workspace
        document, file = workspace.get_text_document(uri), to_fs_path(uri)
        roots = [to_fs_path(folder.uri) for folder in workspace.folders.values()]
        folders = [Path(root) for root in (*roots, workspace.root_path) if root]
        # A buffer without a file is in a folder that holds nothing.
        path = Path(file or Path(os.devnull, Path(document.path).name or "untitled"))
        if (suffix := path.suffix.lower()) == ".py":
            if not self._runs_python or not file:
                return
        elif suffix not in (*_CHECKED, *_ONLY_READ):
            if document.language_id not in _BY_LANGUAGE:
                return
            path = path.with_name(path.name + _BY_LANGUAGE[document.language_id or ""])
        readable = (*filter(path.is_relative_to, folders), *self._allowed)
        buffer = self._buffers[uri] = Buffer(uri, path, document.source, document.version, readable)
        if not buffer.is_python:
            self._documents.update(buffer, is_checked=suffix not in _ONLY_READ)
        elif is_saved:
            self._programs.update(buffer)
        self._announce()

    def _arrive(self, buffer: Buffer, view: View) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._publish, buffer, view)

    def _publish(self, buffer: Buffer, view: View) -> None:
        if self._buffers.get(buffer.uri) is not buffer:
            return
        earlier = self._shown.get(buffer.uri)
        encoding = self.client.workspace.position_encoding or "utf-16"
        shown = self._shown[buffer.uri] = _Shown(buffer, view, encoding)
        if earlier and earlier.buffer is buffer and earlier.view.notes == view.notes:
            shown.fixes = earlier.fixes
        if not earlier or earlier.buffer is not buffer or earlier.diagnostics != shown.diagnostics:
            self.client.text_document_publish_diagnostics(
                lsp.PublishDiagnosticsParams(buffer.uri, shown.diagnostics, buffer.version)
            )
        counts = Counter(note.state for note in view.notes)
        status = {"uri": buffer.uri, "version": buffer.version, "final": view.is_final}
        self.client.protocol.notify(STATUS, status | {"counts": dict(counts)})
        self._announce()

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def _current(self, uri: str) -> _Shown | None:
        """Waits for the view of the buffer as it is now; None if that is edited meanwhile."""
        buffer = self._buffers.get(uri)
        while buffer and self._buffers.get(uri) is buffer:
            if (shown := self._shown.get(uri)) and shown.buffer is buffer:
                return shown
            if buffer.is_python or buffer.path.suffix.lower() in _ONLY_READ:
                break
            await self._news.wait()
        return None

    async def _hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        shown = await self._current(params.text_document.uri)
        notes = shown.notes_in(params.position, params.position) if shown else []
        if not shown or not notes:
            return None
        note = min(notes, key=lambda note: len(range(*shown.lines.span(note.place))))
        able = self.client.client_capabilities.text_document
        kinds = able and able.hover and able.hover.content_format
        if kinds and lsp.MarkupKind.Markdown not in kinds or not note.markdown:
            content = lsp.MarkupContent(lsp.MarkupKind.PlainText, note.plain or note.message)
        else:
            content = lsp.MarkupContent(lsp.MarkupKind.Markdown, note.markdown)
        return lsp.Hover(content, shown.range(*shown.lines.span(note.place)))

    async def _actions(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        uri, only = params.text_document.uri, params.context.only
        if only and lsp.CodeActionKind.QuickFix not in only:
            return []
        if not (shown := await self._current(uri)) or shown.buffer.is_python:
            return []
        actions = []
        for note in shown.notes_in(params.range.start, params.range.end):
            if note.may_be_fixed and self._buffers.get(uri) is shown.buffer:
                if note.place not in shown.fixes:
                    shown.fixes[note.place] = self._documents.fixes(uri, note.place)
                fixes = await asyncio.shield(asyncio.wrap_future(shown.fixes[note.place]))
                actions += [_action(fix, note, shown) for fix in fixes]
        return actions if self._buffers.get(uri) is shown.buffer else []


def _action(fix: Fix, note: Note, shown: _Shown) -> lsp.CodeAction:
    edits = [lsp.TextEdit(shown.range(each.start, each.end), each.text) for each in fix.changes]
    return lsp.CodeAction(
        fix.title,
        lsp.CodeActionKind.QuickFix,
        [shown.diagnostic(note)],
        is_preferred=fix.is_correction,
        edit=lsp.WorkspaceEdit({shown.buffer.uri: edits}),
    )


def serve(options: Namespace) -> int:
    # An editor starts us in the workspace, where a file may bear the name of a module.
    os.environ["PYTHONSAFEPATH"] = "1"
    for stop in (signal.SIGINT, signal.SIGTERM):  # Python would wait for the thread that reads
        signal.signal(stop, signal.SIG_DFL)
    if sys.stdin.isatty():
        print("symcheck lsp is for an editor to start; Ctrl-C stops it.", file=sys.stderr)
    limits = Limits(options.time_limit, options.memory_limit)
    Server(limits, tuple(path.resolve() for path in options.allow), options.python).run()
    return 0
