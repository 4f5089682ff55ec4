// What compile.cjs does for `require`, for `import`.
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import tools from "./compile.cjs";

let script;

export function initialize(given) {
  script = given;
  // Resolving the compiler later, from within a hook, could wait on that hook.
  tools.compiler(script);
}

export async function resolve(name, context, next) {
  try {
    return await next(name, context);
  } catch (error) {
    const file = context.parentURL?.startsWith("file:") && tools.meant(script, name, fileURLToPath(context.parentURL));
    if (!file) throw error;
    return next(pathToFileURL(file).href, context);
  }
}

export function load(url, context, next) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!tools.ENDINGS.some((ending) => file.endsWith(ending))) return next(url, context);
  const source = tools.compiler(script).compile(readFileSync(file, "utf8"), file, "esm");
  return { format: "module", source, shortCircuit: true };
}
