// Loaded into every Node process of a test command. It knows a test runner by its program, and attaches to it.
// REBUT_RUNNER then tells the processes below that they are part of the tests, and so report no tests of their own.
const { realpathSync } = require("fs");
const { isMainThread } = require("worker_threads");

const { env, argv } = process;
const RUNNERS = {
  vitest: /\/vitest\/vitest\.mjs$/,
  jest: /\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/,
  mocha: /\/mocha\/bin\/_?mocha(\.js)?$/,
  ava: /\/ava\/(entrypoints\/)?cli\.m?js$/,
};
const LINTERS = /\/node_modules\/(xo|eslint|prettier|standard|tsd|oxlint|@biomejs\/biome|publint|knip)\//;

function program() {
  try {
    return realpathSync(argv[1]);
  } catch {
    // Under Plug'n'Play it lies in an archive.
    return argv[1] ?? "";
  }
}

/** Takes out the options that match, each with its value if `valued` matches too, and adds others. */
function setOptions(unwanted, valued, added) {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const kept = [];
  for (let n = 2; n < end; n++) {
    if (!unwanted.test(argv[n].split("=")[0])) kept.push(argv[n]);
    else if (!argv[n].includes("=") && valued.test(argv[n + 1] ?? "")) n++;
  }
  argv.splice(2, end - 2, ...kept, ...added);
}

const ATTACH = {
  vitest(narrowed) {
    if (/^(bench|list|init|typecheck)$/.test(argv[2])) return;
    if (/^(watch|dev)$/.test(argv[2])) argv[2] = "run";
    setOptions(/^(--watch|-w|--run|--ui|--bail|--changed)$/, /^(\d+|true|false)$/, ["--run", "--bail=0"]);
    argv.push("--reporter=default", `--reporter=${__dirname}/vitest.mjs`);
    const lenient = ["--coverage.enabled=false", "--passWithNoTests"];
    if (narrowed) setOptions(/^--((no-)?coverage(\.enabled)?|passWithNoTests|pass-with-no-tests)$/, /^(true|false)$/, lenient);
  },
  jest(narrowed) {
    const own = ["--bail=0", "--no-watchman", "--reporters=default", `--reporters=${__dirname}/jest.cjs`];
    setOptions(/^(--watch(All|man)?|--no-watchman|--bail|-b|--onlyChanged|-o)$/, /^(\d+|true|false)$/, own);
    if (!narrowed || argv.some((word) => word.startsWith("--filter"))) return;
    const lenient = ["--coverage=false", "--passWithNoTests", `--filter=${__dirname}/jest_filter.cjs`];
    setOptions(/^--((no-)?coverage|collectCoverage|passWithNoTests)$/, /^(true|false)$/, lenient);
  },
  // Its files share one process, so a test may count on those before it, and none is left out.
  mocha() {
    setOptions(/^(--reporter|-R)$/, /./, [`--reporter=${__dirname}/mocha.cjs`]);
    setOptions(/^(--watch|-w|--bail|-b)$/, /^(true|false)$/, ["--no-bail"]);
  },
  ava() {
    setOptions(/^(--watch|-w|--fail-fast)$/, /^(true|false)$/, ["--no-fail-fast"]);
  },
};

function main() {
  const started = program();
  const runner = !env.REBUT_RUNNER && isMainThread && Object.keys(RUNNERS).find((name) => RUNNERS[name].test(started));
  if (runner) {
    env.REBUT_RUNNER = runner;
    ATTACH[runner](Boolean(env.REBUT_NARROWED));
    require("./loaded.cjs").watch(started);
  } else if (env.REBUT_RUNNER) {
    if (env.REBUT_RUNNER === "ava") require("./ava.cjs");
    require("./loaded.cjs").watch(started);
  } else if (isMainThread) {
    // A narrowed run asks about some tests only.
    if (env.REBUT_NARROWED && LINTERS.test(started)) process.exit(0);
    // Yarn starts programs with its own Node, not with the one on the PATH.
    if (/\/yarn[^/]*\.c?js$/.test(started)) process.execPath = `${__dirname}/bin/node`;
    else if (!/\/(npm-cli\.js|pnpm\.[cm]js)$/.test(started)) require("./node_test.cjs");
  }
}

if (env.REBUT_ROOT) main();
