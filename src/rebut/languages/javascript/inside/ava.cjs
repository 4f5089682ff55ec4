// Listens to what a worker of AVA tells its runner. Its TAP names a test's file only where there are several.
const { parentPort, workerData } = require("worker_threads");
const { result } = require("./log.cjs");

const OUTCOMES = { "test-passed": "passed", "test-failed": "failed" };
const OF_THE_FILE = /^(hook-failed|uncaught-exception|unhandled-rejection|internal-error|missing-ava-import)$/;
let file = workerData?.options?.file;

function listen(event) {
  if (!file || !event) return;
  const { name, message, stack, formattedDetails } = event.err ?? {};
  const details = formattedDetails?.map((one) => `${one.label} ${one.formatted}`).join("\n");
  const error = { name, message: message || details || event.type, stack };
  if (event.type in OUTCOMES) result(file, [event.title], OUTCOMES[event.type], error);
  else if (event.type === "selected-test" && (event.skip || event.todo)) result(file, [event.title], "skipped");
  else if (OF_THE_FILE.test(event.type)) result(file, undefined, "failed", error);
}

function overhear(owner, method, hear) {
  const original = owner[method];
  owner[method] = function (...given) {
    hear(...given);
    return original.apply(this, given);
  };
}

// A test of a plug-in for AVA may start AVA itself.
if (!process.env.REBUT_AVA_WORKER && (file || (process.send && /\/ava\/lib\/worker\//.test(process.argv[1])))) {
  process.env.REBUT_AVA_WORKER = "1";
  overhear(parentPort ?? process, parentPort ? "postMessage" : "send", (message) => listen(message?.ava));
  if (!file) overhear(process, "emit", (_, message) => (file ??= message?.ava?.options?.file));
}
