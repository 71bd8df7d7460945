// Activates the extension against a stand-in for VS Code, runs its command, and prints what it did.
const Module = require("node:module");
const path = require("node:path");

const { extension, setting, trusted, folder, file, text } = JSON.parse(process.argv[2]);
const seen = { servers: [], messages: [], output: "" };
const commands = {};
const document = { languageId: "bn", fileName: file, isUntitled: !file, getText: () => text };

const modules = {
  vscode: {
    commands: { registerCommand: (name, action) => (commands[name] = action) },
    window: {
      activeTextEditor: { document },
      createOutputChannel: () => ({ append: (more) => (seen.output += more), clear() {}, show() {} }),
      showWarningMessage: async (message) => void seen.messages.push(message),
    },
    workspace: {
      isTrusted: trusted,
      workspaceFolders: [{ uri: { fsPath: folder } }],
      getConfiguration: () => ({ get: () => setting }),
      onDidChangeConfiguration() {},
      onDidGrantWorkspaceTrust() {},
    },
  },
  "vscode-languageclient/node": {
    LanguageClient: class {
      constructor(_id, _name, server) {
        this.start = () => seen.servers.push([server.command, ...server.args]);
      }
    },
  },
};
const load = Module._load;
Module._load = (name, ...rest) => modules[name] ?? load(name, ...rest);

require(path.join(extension, "extension.js")).activate({ subscriptions: [] });
if (file || text) commands["bnlang.run"]();
process.on("exit", () => console.log(JSON.stringify(seen)));
