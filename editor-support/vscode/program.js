// Finds the bnlang program without letting an untrusted workspace choose it.
const fs = require("node:fs");
const path = require("node:path");

function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

// The absolute path of `name`, or undefined. A relative path counts from `trustedFolder`, if there is one.
// The system's own search is not used, as it may look in the current folder.
function findProgram(name, trustedFolder) {
  const folders = name === path.basename(name) ? (process.env.PATH ?? "").split(path.delimiter) : [trustedFolder ?? ""];
  const places = path.isAbsolute(name) ? [name] : folders.filter(path.isAbsolute).map((f) => path.join(f, name));
  return places.flatMap((place) => (process.platform === "win32" ? [`${place}.exe`, place] : [place])).find(isProgram);
}

module.exports = { findProgram };
