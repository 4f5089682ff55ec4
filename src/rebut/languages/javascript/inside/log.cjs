// The log that running.py reads: a JSON object on each line.
const { appendFileSync, realpathSync, writeFileSync } = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");
const plan = require("./plan.json");

const root = realpathSync(process.env.REBUT_ROOT);
const mark = process.env.REBUT_FAILED || path.join(__dirname, "failed.0");
// Tests may replace globals.
const { stringify } = JSON;

function fromTop(file) {
  return path.relative(root, file.startsWith("file:") ? fileURLToPath(file) : file);
}

function write(row) {
  appendFileSync(path.join(__dirname, "log"), `${stringify(row)}\n`);
  if (row.outcome === "failed") writeFileSync(mark, "failed");
}

/** Without `titles` it is about the file as a whole. */
function result(file, titles, outcome, error) {
  const row = { file: fromTop(file), test: titles?.filter(Boolean).join(" > "), outcome };
  if (outcome === "failed") {
    const said = error?.message === undefined ? String(error ?? "") : [error.name, error.message].filter(Boolean).join(": ");
    Object.assign(row, { message: said.slice(0, 1000), stack: String(error?.stack ?? "").slice(0, 10000) });
  }
  write(row);
}

const isWanted = (file) => !plan.only.length || plan.only.includes(fromTop(file));

module.exports = { plan, fromTop, write, result, isWanted };
