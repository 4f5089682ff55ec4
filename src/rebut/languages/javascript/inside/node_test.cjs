// Listens to node:test in the process that runs the tests. A reporter of ours could not join those that a script names.
const { existsSync } = require("fs");
const { Readable } = require("stream");

const { env, argv } = process;
const log = () => require("./log.cjs");
const isChild = Boolean(env.NODE_TEST_CONTEXT);
const titles = [];
let isParent, crash, tests = 0, failed = false;

function claim() {
  env.REBUT_RUNNER = "node";
  require("./loaded.cjs").watch(argv[1] ?? "");
}

function listen({ type, data }) {
  if (!/^test:(enqueue|start|pass|fail)$/.test(type)) return;
  // The process that starts one for each file takes those files for its tests, and hears what they say too.
  isParent ??= !isChild && /\.[cm]?[jt]sx?$/.test(data.name) && existsSync(data.name);
  if (isParent) return;
  if (!env.REBUT_RUNNER) claim();
  if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
  if (type !== "test:pass" && type !== "test:fail") return;

  const file = process.execArgv.includes("--test") && !isChild ? data.file : argv[1];
  const { error, type: kind } = data.details ?? {};
  const outcome = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
  const cause = error?.cause instanceof Object ? error.cause : error;
  if (kind !== "suite") log().result(file, [...titles.slice(0, data.nesting), data.name], outcome, cause);
  else if (outcome === "failed" && error?.failureType !== "subtestsFailed") log().result(file, undefined, outcome, cause);
  tests++;
  failed ||= outcome === "failed";
}

const { push } = Readable.prototype;
Readable.prototype.push = function (chunk, encoding) {
  if (typeof chunk?.type === "string" && this.constructor.name === "TestsStream" && argv[1]) listen(chunk);
  return push.call(this, chunk, encoding);
};

if (isChild) {
  const { isWanted, fromTop, write, result } = log();
  const file = argv[1];
  if (!isWanted(file)) process.exit(0);
  claim();
  write({ file: fromTop(file), started: true });
  process.on("uncaughtExceptionMonitor", (error) => (crash ??= error));
  process.on("exit", (code) => {
    if (code && !failed) result(file, undefined, "failed", crash ?? `exit code ${code}`);
    else if (!tests) result(file, [], "passed");
    write({ file: fromTop(file), ended: true });
  });
}
