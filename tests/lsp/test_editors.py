"""Real editors: Neovim with the manual's own lines, and the extension's manifest."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LINE = "For real $a$ 😀, $$(a + 1)^2 = a^2 + 2a + 1.$$"
SESSION = """
local found = {}
local function await(count)
  assert(vim.wait(150000, function() return #vim.diagnostic.get(0) == count end), "no answer")
end
local function ask(method, column, context)
  local at = { line = 0, character = vim.fn.strchars(vim.fn.getline(1):sub(1, column)) + 2 }
  local document = { uri = vim.uri_from_bufnr(0) }
  local params = { textDocument = document, position = at, range = { start = at, ["end"] = at } }
  params.context = context
  return select(2, next(vim.lsp.buf_request_sync(0, method, params, 150000))).result
end
local worked, fault = pcall(function()
  vim.cmd("edit notes.md")
  assert(vim.wait(150000, function()
    local client = select(2, next((vim.lsp.get_clients or vim.lsp.get_active_clients)()))
    found.encoding = client and client.initialized and client.offset_encoding
    return found.encoding
  end), "no server")
  vim.cmd("s/+ 2a/- 2a/")
  await(1)
  local slip = vim.diagnostic.get(0)[1]
  found.covered = vim.fn.getline(1):sub(slip.col + 1, slip.end_col)
  found.hover = ask("textDocument/hover", slip.col + 4).contents.value
  local fix = ask("textDocument/codeAction", slip.col + 4, { diagnostics = {} })[1]
  vim.lsp.util.apply_workspace_edit(fix.edit, found.encoding)
  await(0)
  found.fixed = vim.fn.getline(1)
end)
found.fault = not worked and fault or nil
vim.fn.writefile({ vim.fn.json_encode(found) }, "found.json")
vim.cmd("qall!")
"""


@pytest.mark.skipif(not shutil.which("nvim") and not os.environ.get("CI"), reason="needs Neovim")
def test_neovim_underlines_a_slip_that_is_typed_and_applies_its_fix(tmp_path):
    manual = (ROOT / "docs/editors.md").read_text(encoding="utf-8")
    recent, older = re.findall(r"(?s)```lua\n(.*?)```", manual)
    setup = f"if vim.lsp.config then\n{recent}else\n{older}end\n"
    program = json.dumps([sys.executable, "-m", "symcheck", "lsp"])[1:-1]
    for name, text in {
        "init.lua": setup.replace('"symcheck", "lsp"', program),
        "session.lua": SESSION,
        "notes.md": LINE + "\n",
    }.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    command = ["nvim", "--headless", "-n", "-u", "init.lua", "-c", "luafile session.lua"]
    subprocess.run(
        command, cwd=tmp_path, env=os.environ | homes, stdin=subprocess.DEVNULL, timeout=600
    )
    found = json.loads((tmp_path / "found.json").read_text(encoding="utf-8"))
    assert "fault" not in found
    assert (found["covered"], found["fixed"]) == ("a^2 - 2a + 1", LINE)
    assert "refuted" in found["hover"] and "at a = " in found["hover"]


def test_a_workspace_cannot_change_what_the_extension_runs():
    manifest = json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))
    settings = manifest["contributes"]["configuration"]["properties"]
    assert {setting["scope"] for setting in settings.values()} == {"machine"}
    assert settings["symcheck.python"]["default"] is False
