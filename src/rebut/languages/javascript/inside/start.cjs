// Runs a script with the first means of loading TypeScript that the project has.
// Arguments: the script, the folder of its package, and the file in which to say that nothing can run it.
const { spawnSync } = require("child_process");
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");

const [script, folder, notRun] = process.argv.splice(2).map((name) => path.resolve(name));
process.argv[1] = script;
const { located, compiler, nearest, extendRequire, runAsCommonJs } = require("./compile.cjs");

const isCommonJs = /\.c[jt]s$/.test(script);

function withTsx(manifest) {
  const program = path.resolve(path.dirname(manifest), require(manifest).bin);
  const settings = nearest(script, "tsconfig.json");
  const env = { ...process.env, ...(settings && { TSX_TSCONFIG_PATH: settings }) };
  process.exitCode = spawnSync(process.execPath, [program, script], { stdio: "inherit", env }).status ?? 1;
}

async function withVite(manifest) {
  const { createServer } = await import(pathToFileURL(path.join(path.dirname(manifest), "dist/node/index.js")));
  const configFile = fs.readdirSync(folder).sort().findLast((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name));
  const top = process.cwd();
  // Plug-ins look for their own settings in the working folder.
  process.chdir(folder);
  const server = await createServer({
    root: folder,
    configFile: configFile ?? false,
    mode: "test",
    appType: "custom",
    logLevel: "silent",
    server: { middlewareMode: true, hmr: false, ws: false, watch: null },
    optimizeDeps: { noDiscovery: true, disabled: true },
    plugins: [{ name: "aliases-of-tests", config: ({ test }) => test?.alias && { resolve: { alias: test.alias } } }],
  });
  process.chdir(top);
  try {
    await server.ssrLoadModule(script);
  } catch (error) {
    try {
      server.ssrFixStacktrace(error);
    } catch {
      // Vite 5 stumbles over some lines, and its own error would hide the script's.
    }
    throw error;
  } finally {
    await server.close();
  }
}

function withCompiler({ name }) {
  extendRequire(script);
  // Sources that are compiled to CommonJS count on it: they use __dirname, and pass types on as if they were values.
  const manifest = nearest(script, "package.json");
  const suitsCommonJs = name === "typescript" && manifest && require(manifest).type !== "module";
  const usesMeta = fs.readFileSync(script, "utf8").includes("import.meta");
  if (isCommonJs || (suitsCommonJs && !usesMeta)) return runAsCommonJs(script);
  Module.register("./hooks.mjs", pathToFileURL(__filename), { data: script });
  return import(pathToFileURL(script));
}

async function main() {
  process.setSourceMapsEnabled(true);
  const tsx = located(script, "tsx/package.json");
  if (tsx) return withTsx(tsx);
  const vitest = located(script, "vitest/package.json");
  const vite = !isCommonJs && (located(script, "vite/package.json") ?? (vitest && located(vitest, "vite/package.json")));
  if (vite) return withVite(vite);
  const found = compiler(script);
  const jiti = found?.name !== "typescript" && located(script, "jiti");
  if (jiti && require(jiti).createJiti) return require(jiti).createJiti(script, { jsx: true }).import(script);
  if (found) return withCompiler(found);
  if (script.endsWith("js")) return import(pathToFileURL(script));
  fs.writeFileSync(notRun, "no-typescript");
  process.exit(1);
}

// As where Node runs it directly, a script that waits for ever has not passed.
let isDone = false;
process.on("beforeExit", () => isDone || (process.exitCode = 13));
main().then(
  () => (isDone = true),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
