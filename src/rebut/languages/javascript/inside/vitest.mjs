import { createRequire } from "node:module";

const { result, isWanted, plan } = createRequire(import.meta.url)("./log.cjs");

function withPlaces(error) {
  const mapped = error?.stacks?.length ? error.stacks.map((frame) => `${frame.file}:${frame.line}`) : [error?.stack];
  const compiled = error?.loc?.line ? `${error.loc.file ?? error.id}:${error.loc.line}` : "";
  return error && { name: error.name, message: error.message, stack: [compiled, error.message, ...mapped].join("\n") };
}

function report(task, file, titles) {
  const { state, errors } = task.result ?? {};
  if (!task.tasks) {
    const outcome = { pass: "passed", fail: "failed" }[state] ?? "skipped";
    return result(file, titles, outcome, withPlaces(errors?.[0]));
  }
  if (errors?.length) result(file, undefined, "failed", withPlaces(errors[0]));
  for (const inner of task.tasks) report(inner, file, [...titles, inner.name]);
}

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    // Files on the command line would widen what the script's own filters select.
    const owner = vitest.specifications ?? vitest;
    const select = owner.filterTestsBySource?.bind(owner);
    if (!select || !plan.only.length) return;
    owner.filterTestsBySource = (specs) => select(specs.filter((spec) => isWanted(spec.moduleId ?? spec[1])));
  }

  onFinished() {
    if (this.isDone) return;
    this.isDone = true;
    for (const file of this.vitest.state.getFiles()) report(file, file.filepath, [file.projectName]);
    for (const error of this.vitest.state.getUnhandledErrors()) {
      if (error?.VITEST_TEST_PATH) result(error.VITEST_TEST_PATH, undefined, "failed", withPlaces(error));
    }
  }

  onTestRunEnd() {
    this.onFinished();
  }
}
