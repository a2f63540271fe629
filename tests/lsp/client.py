"""A small editor that speaks the protocol to a real `symcheck lsp`. The benchmark uses it too."""

import itertools
import json
import queue
import re
import subprocess
import sys
import tempfile
import threading

STATUS, DIAGNOSTICS = "$/symcheck/status", "textDocument/publishDiagnostics"


class Client:
    def __init__(self, folder, *options, program=("-P", "-m", "symcheck"), **initially):
        self.folder, self.errors = folder, tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, *program, "lsp", *options],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
        )
        self.inbox, self.numbers = queue.Queue(), itertools.count(1)
        self.texts, self.versions, self.latest = {}, {}, {}
        threading.Thread(target=self._listen, daemon=True).start()
        start = {"processId": None, "rootUri": folder.as_uri(), "capabilities": {}}
        self.request("initialize", **start | initially)
        self.notify("initialized")

    def _listen(self):
        while header := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass
            self.inbox.put(json.loads(self.process.stdout.read(int(header.split(b":")[1]))))

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def until(self, is_awaited):
        while True:
            message = self.inbox.get(timeout=180)
            if message.get("method") in (STATUS, DIAGNOSTICS):
                self.latest[message["method"], message["params"]["uri"]] = message["params"]
            if is_awaited(message):
                return message

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def request(self, method, **params):
        self._send(id=(number := next(self.numbers)), method=method, params=params or None)
        return self.until(lambda message: message.get("id") == number)["result"]

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def write(self, name, text, language=""):
        """Opens the buffer, or changes it."""
        self.versions[name] = next(self.numbers)
        document = {"uri": self.uri(name), "version": self.versions[name]}
        if name in self.texts:
            changes = [{"text": text}]
            self.notify("textDocument/didChange", textDocument=document, contentChanges=changes)
        else:
            document |= {"languageId": language, "text": text}
            self.notify("textDocument/didOpen", textDocument=document)
        self.texts[name] = text

    def diagnostics(self, name, final=True):
        """Of the buffer as it is now."""

        def is_in(_=None):
            status = self.latest.get((STATUS, self.uri(name)), {})
            return status.get("version") == self.versions[name] and status["final"] >= final

        if not is_in():
            self.until(is_in)
        return self.latest[DIAGNOSTICS, self.uri(name)]["diagnostics"]

    def counts(self, name):
        self.diagnostics(name)
        return self.latest[STATUS, self.uri(name)]["counts"]

    def hover(self, name, position):
        document = {"uri": self.uri(name)}
        found = self.request("textDocument/hover", textDocument=document, position=position)
        return found and found["contents"]["value"]

    def fixes(self, name, diagnostic):
        """Each title, with the text that its edits give."""
        where = {"textDocument": {"uri": self.uri(name)}, "range": diagnostic["range"]}
        found = {}
        for action in self.request("textDocument/codeAction", **where, context={"diagnostics": []}):
            text = self.texts[name]
            for edit in reversed(action["edit"]["changes"][self.uri(name)]):
                start, end = self.span(name, edit["range"])
                text = text[:start] + edit["newText"] + text[end:]
            found[action["title"]] = text
        return found

    def span(self, name, where):
        text = self.texts[name]
        starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]

        def offset(line, character):
            head = text[starts[line] :].encode("utf-16-le")[: 2 * character]
            return starts[line] + len(head.decode("utf-16-le"))

        return offset(**where["start"]), offset(**where["end"])

    def covered(self, name, diagnostic):
        return self.texts[name][slice(*self.span(name, diagnostic["range"]))]

    def close(self):
        """What the server wrote to its standard error."""
        try:
            self.request("shutdown")
            self.notify("exit")
            self.process.wait(60)
        finally:
            self.process.kill()
        self.errors.seek(0)
        return self.errors.read().decode()
