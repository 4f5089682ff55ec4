// Logs which of the project's files a process loads and, where V8 can tell cheaply, which of their functions it calls.
const { createHash } = require("crypto");
const { writeFileSync } = require("fs");
const { isMainThread } = require("worker_threads");
const { plan, fromTop, write } = require("./log.cjs");

const seen = new Set();

function note(url, functions) {
  if (typeof url !== "string" || !/^(file:\/\/)?\//.test(url) || url.includes("/node_modules/") || seen.has(url)) return;
  seen.add(url);
  const loaded = fromTop(url.replace(/\?.*/, ""));
  if (loaded.startsWith("../")) return;
  if (plan.watch.includes(loaded)) {
    const named = (wasCalled) =>
      functions?.filter((one) => one.ranges[0].count > 0 === wasCalled).map((one) => one.functionName.split(/[. ]/).pop());
    return write({ loaded, called: named(true), idle: named(false) });
  }
  // Any other file may be built from a changed one. It is logged once, by the process that is the first to load it.
  writeFileSync(`${__dirname}/loaded.${createHash("sha256").update(loaded).digest("hex")}`, "", { flag: "wx" });
  write({ loaded });
}

function quietly(work) {
  try {
    work();
  } catch {
    // The tests go on as they would without this.
  }
}

/** Jest and Vitest compile the project's files themselves, and kill their workers. */
function watchCompiling() {
  const vm = require("vm");
  for (const name of ["Script", "SourceTextModule", "compileFunction", "runInThisContext", "runInContext"]) {
    const noting = (call) => (target, second, third) => {
      const options = (call === Reflect.apply ? third : second).at(-1);
      quietly(() => note(options?.filename ?? options?.identifier));
      return call(target, second, third);
    };
    if (vm[name]) vm[name] = new Proxy(vm[name], { apply: noting(Reflect.apply), construct: noting(Reflect.construct) });
  }
}

function watchCalls() {
  const session = new (require("inspector").Session)();
  session.connect();
  // The project's own coverage has switched counting on already, and must not be reset.
  if (!process.env.NODE_V8_COVERAGE) {
    session.post("Profiler.enable");
    session.post("Profiler.startPreciseCoverage", { callCount: false, detailed: false });
  }
  process.on("exit", () => {
    session.post("Profiler.getBestEffortCoverage", (_, coverage) => {
      for (const script of coverage?.result ?? []) quietly(() => note(script.url, script.functions));
    });
    session.disconnect();
  });
}

exports.watch = (program) => {
  if (!plan.watch.length) return;
  const compiles = /jest|vitest/.test(process.env.REBUT_RUNNER) && (!isMainThread || program.includes("/node_modules/"));
  quietly(compiles ? watchCompiling : watchCalls);
};
