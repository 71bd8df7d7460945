const { spawn } = require("node:child_process");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { findProgram } = require("./program");

let client;
let running;
let restarts = Promise.resolve();

// VS Code hides an untrusted workspace's `bnlang.path`: see `restrictedConfigurations` in package.json.
function program() {
  const name = vscode.workspace.getConfiguration("bnlang").get("path") || "bnlang";
  const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0].uri.fsPath : undefined;
  const found = findProgram(name, folder);
  if (!found) {
    // The name stays out of the message, where VS Code would make a link of anything that looks like one.
    vscode.window
      .showWarningMessage("bnlang was not found. Install it, or set bnlang.path, for errors and answers.", "Settings")
      .then((choice) => choice && vscode.commands.executeCommand("workbench.action.openSettings", "bnlang.path"));
  }
  return found;
}

async function stopServer() {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) await stopping.dispose();
}

async function startServer() {
  await stopServer();
  const command = program();
  if (!command) return;
  const server = { command, args: ["lsp"], options: { cwd: path.dirname(command) } };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "bn" }));
  client = new LanguageClient("bnlang", "bnlang server", server, { documentSelector });
  await client.start();
}

function restartServer() {
  // The client itself tells the user why a server did not start.
  restarts = restarts.then(startServer).catch(console.error);
}

async function run(output) {
  const document = vscode.window.activeTextEditor?.document;
  const command = document?.languageId === "bn" && program();
  if (!command || (!document.isUntitled && document.isDirty && !(await document.save()))) return;
  running?.kill();
  const file = document.isUntitled ? "-" : `.${path.sep}${path.basename(document.fileName)}`;
  const cwd = path.dirname(document.isUntitled ? command : document.fileName);
  const child = spawn(command, ["run", file], { cwd, env: { ...process.env, PYTHONIOENCODING: "utf-8" } });
  const show = (text) => running === child && output.append(text);
  running = child;
  output.clear();
  output.show(true);
  child.on("error", (error) => show(`${error.message}\n`));
  child.stdout.setEncoding("utf8").on("data", show);
  child.stderr.setEncoding("utf8").on("data", show);
  child.stdin.on("error", () => {}).end(document.isUntitled ? document.getText() : "");
}

function activate(context) {
  const output = vscode.window.createOutputChannel("bnlang");
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("bnlang.run", () => run(output)),
    vscode.workspace.onDidGrantWorkspaceTrust(() => client || restartServer()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("bnlang.path") && restartServer()),
  );
  restartServer();
}

function deactivate() {
  running?.kill();
  return restarts.then(stopServer);
}

module.exports = { activate, deactivate };
