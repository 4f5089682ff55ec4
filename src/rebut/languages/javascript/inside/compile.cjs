// Loads TypeScript through the project's compiler or esbuild, or else through Node's own.
const fs = require("fs");
const Module = require("module");
const path = require("path");

const ENDINGS = [".ts", ".tsx", ".mts", ".cts", ".jsx"];
const isFile = (file) => fs.existsSync(file) && fs.statSync(file).isFile();

function located(from, name) {
  try {
    return Module.createRequire(from).resolve(name);
  } catch {
    return undefined;
  }
}

function nearest(file, name) {
  const folder = path.dirname(file);
  if (folder === file) return undefined;
  return isFile(path.join(folder, name)) ? path.join(folder, name) : nearest(folder, name);
}

function ofTypeScript(ts, script) {
  const settings = nearest(script, "tsconfig.json");
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const options = (settings && ts.getParsedCommandLineOfConfigFile(settings, {}, host)?.options) ?? {};
  const fixed = { target: ts.ScriptTarget.ES2022, esModuleInterop: true, inlineSourceMap: true, sourceMap: false };
  const loose = { verbatimModuleSyntax: false, rewriteRelativeImportExtensions: false };
  if (!options.jsx || options.jsx === ts.JsxEmit.Preserve) fixed.jsx = ts.JsxEmit.ReactJSX;
  // Left to itself, the compiler would not take a file with the ending of an ES module to CommonJS.
  const compile = (code, file, format) =>
    ts.transpileModule(code, {
      fileName: file.replace(/\.[cm]([jt]s)$/, ".$1"),
      compilerOptions: {
        ...{ useDefineForClassFields: options.target >= ts.ScriptTarget.ES2022, ...options, ...fixed, ...loose },
        module: format === "cjs" ? ts.ModuleKind.CommonJS : ts.ModuleKind.ESNext,
      },
    }).outputText;
  const alias = (name, from) => options.paths && ts.resolveModuleName(name, from, options, ts.sys).resolvedModule;
  return { name: "typescript", compile, alias };
}

function find(script) {
  const [ts, esbuild] = ["typescript", "esbuild"].map((name) => located(script, name));
  if (ts && require(ts).transpileModule) return ofTypeScript(require(ts), script);
  if (esbuild) {
    const compile = (code, file, format) =>
      require(esbuild).transformSync(code, {
        ...{ loader: file.endsWith("x") ? "tsx" : "ts", format, jsx: "automatic" },
        ...{ sourcefile: file, sourcemap: "inline", target: `node${process.versions.node}` },
      }).code;
    return { name: "esbuild", compile };
  }
  const compile = (code) => {
    try {
      return Module.stripTypeScriptTypes(code);
    } catch {
      return Module.stripTypeScriptTypes(code, { mode: "transform" });
    }
  };
  return Module.stripTypeScriptTypes && { name: "node", compile };
}

let found;
const compiler = (script) => (found ??= find(script));

/** The file that an import means, where Node finds none. */
function meant(script, name, from) {
  if (!/^\.{0,2}\//.test(name) && !/^\.\.?$/.test(name)) {
    const aliased = compiler(script).alias?.(name, from);
    return aliased && !aliased.isExternalLibraryImport ? aliased.resolvedFileName : undefined;
  }
  const stem = path.resolve(path.dirname(from), name).replace(/\.[cm]?jsx?$/, "");
  return [stem, `${stem}/index`].flatMap((start) => [...ENDINGS, ".js"].map((end) => start + end)).find(isFile);
}

function extendRequire(script) {
  for (const ending of ENDINGS) {
    Module._extensions[ending] = (module, file) =>
      module._compile(compiler(script).compile(fs.readFileSync(file, "utf8"), file, "cjs"), file);
  }
  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (name, parent, ...rest) {
    try {
      return resolve.call(this, name, parent, ...rest);
    } catch (error) {
      const file = parent?.filename && meant(script, name, parent.filename);
      if (!file) throw error;
      return file;
    }
  };
}

/** In an async function, so that it may use `await` at its top. */
function runAsCommonJs(script) {
  const code = compiler(script).compile(fs.readFileSync(script, "utf8"), script, "cjs").replace(/^#!.*/, "");
  const module = Object.assign(new Module(script), { filename: script, paths: Module._nodeModulePaths(path.dirname(script)) });
  module._compile(`module.done = (async () => {${code}\n})();`, script, "commonjs");
  return module.done;
}

module.exports = { ENDINGS, located, nearest, compiler, meant, extendRequire, runAsCommonJs };
