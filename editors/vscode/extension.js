// Starts `symcheck lsp`, and shows in the status bar how much of the document it has checked.
const os = require("os");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const LANGUAGES = ["latex", "tex", "markdown", "quarto", "rmd", "restructuredtext"];
const WORDS = {
  refuted: "refuted",
  suspect: "suspect",
  proved: "proved",
  conditional: "conditional",
  given: "given",
  unknown: "not checked",
  unread: "not checked",
  waiting: "to go",
  error: "error",
};

let client;
let restarted = Promise.resolve();

function summary({ counts }) {
  const totals = new Map();
  for (const [state, word] of Object.entries(WORDS)) {
    if (counts[state]) totals.set(word, (totals.get(word) ?? 0) + counts[state]);
  }
  return [...totals].map(([word, count]) => `${count} ${word}`).join(", ");
}

function activate(context) {
  const bar = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  const output = vscode.window.createOutputChannel("symcheck");
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.{tex,sty,cls,yml,yaml}");
  const summaries = new Map();
  bar.command = "workbench.actions.view.problems";

  function showSummary() {
    const text = summaries.get(vscode.window.activeTextEditor?.document.uri.toString());
    bar.text = `symcheck: ${text}`;
    text ? bar.show() : bar.hide();
  }

  async function start() {
    await deactivate();
    summaries.clear();
    // Both settings have the scope "machine", so a workspace cannot set them.
    const settings = vscode.workspace.getConfiguration("symcheck");
    const runsPython = settings.get("python") === true && vscode.workspace.isTrusted;
    const languages = runsPython ? [...LANGUAGES, "python"] : LANGUAGES;
    const documentSelector = [
      ...["file", "untitled"].flatMap((scheme) => languages.map((language) => ({ scheme, language }))),
      { scheme: "file", pattern: "**/*.{qmd,Rmd,Rnw,mdx}" },
    ];
    const server = {
      command: settings.get("path"),
      args: runsPython ? ["lsp", "--python"] : ["lsp"],
      options: { cwd: os.homedir() }, // so that the name is never looked up in the workspace
    };
    client = new LanguageClient("symcheck", server, {
      documentSelector,
      outputChannel: output,
      synchronize: { fileEvents: watcher },
    });
    client.onNotification("$/symcheck/status", (status) => {
      summaries.set(vscode.Uri.parse(status.uri).toString(), summary(status));
      showSummary();
    });
    try {
      await client.start();
    } catch {
      const message = `Could not start "${server.command} lsp". Install symcheck, or give its path.`;
      vscode.window.showErrorMessage(message, "Set the path").then((chosen) => {
        if (chosen) vscode.commands.executeCommand("workbench.action.openSettings", "symcheck.path");
      });
    }
  }

  const restart = () => (restarted = restarted.then(start));
  context.subscriptions.push(
    bar,
    output,
    watcher,
    vscode.commands.registerCommand("symcheck.restart", restart),
    vscode.window.onDidChangeActiveTextEditor(showSummary),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("symcheck")) restart();
    }),
  );
  restart();
}

async function deactivate() {
  if (client?.isRunning()) await client.dispose();
  client = undefined;
}

module.exports = { activate, deactivate };
