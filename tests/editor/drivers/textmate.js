// Prints, for each file, the scopes of each of its characters.
const fs = require("node:fs");
const path = require("node:path");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const [extension, ...files] = process.argv.slice(2);
const { grammars } = require(path.join(extension, "package.json")).contributes;

async function main() {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    getInjections: (scope) => grammars.filter((g) => g.injectTo?.includes(scope)).map((g) => g.scopeName),
    async loadGrammar(scopeName) {
      const ours = grammars.find((grammar) => grammar.scopeName === scopeName);
      return ours ? require(path.join(extension, ours.path)) : { scopeName, patterns: [] };
    },
  });
  const result = [];
  for (const file of files) {
    const grammar = await registry.loadGrammar(file.endsWith(".md") ? "text.html.markdown" : "source.bn");
    let state = textmate.INITIAL;
    const lines = fs.readFileSync(file, "utf8").split("\n");
    result.push(
      lines.flatMap((line) => {
        const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
        state = ruleStack;
        const scopes = tokens.flatMap((t) => [...line.slice(t.startIndex, t.endIndex)].map(() => t.scopes.join(" ")));
        return [...scopes, ""];
      }),
    );
  }
  console.log(JSON.stringify(result));
}

main();
