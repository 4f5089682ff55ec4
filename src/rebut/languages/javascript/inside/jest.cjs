const { stripVTControlCharacters } = require("util");
const { result } = require("./log.cjs");

function errorIn(printed) {
  const stack = stripVTControlCharacters(printed ?? "");
  // Where a file does not parse, a page of advice comes first.
  const said = stack.replace(/^\s*● .*\s*/, "").replace(/^Jest encountered[^]*?Details:\s*/, "");
  return { stack, message: said.split(/\n\s+at /)[0].trim() };
}

module.exports = class Reporter {
  onTestResult(_, { testFilePath, testResults, displayName, testExecError, failureMessage }) {
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const outcome = status === "passed" || status === "failed" ? status : "skipped";
      result(testFilePath, [displayName?.name, ...ancestorTitles, title], outcome, errorIn(failureMessages[0]));
    }
    if (testExecError) result(testFilePath, undefined, "failed", errorIn(failureMessage));
  }
};
