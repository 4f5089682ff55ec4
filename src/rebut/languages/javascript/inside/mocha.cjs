const { result } = require("./log.cjs");

module.exports = function Reporter(runner) {
  const report = (outcome) => (test, error) => {
    // After a hook has failed, the tests behind it are not run.
    const titles = test.type === "hook" ? undefined : test.titlePath();
    result(test.file ?? test.parent?.file ?? ".", titles, outcome, error);
    if (error) console.log(`${test.fullTitle()}\n${error.stack}\n`);
  };
  runner.on("pass", report("passed")).on("fail", report("failed")).on("pending", report("skipped"));
};
