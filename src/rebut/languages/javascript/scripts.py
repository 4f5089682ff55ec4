"""How a script runs on Node, and how it becomes a test."""

import json
import posixpath
import re
import shlex

from rebut.core import paths
from rebut.core.job import NOT_RUN, OWN, SCRATCH, Component
from rebut.core.proof import is_commonjs
from rebut.languages.files import ancestors
from rebut.languages.javascript.building import build, commands, outputs
from rebut.languages.javascript.manifest import DEPENDENCIES, manifest, table
from rebut.languages.javascript.workspaces import by_name, members, root_of, uses
from rebut.languages.language import Script, TestFormat
from rebut.languages.side import Side
from rebut.messages import Message

_NOTE = (
    "In a JavaScript or TypeScript script, relative imports and paths start at the repository's root, as in "
    "`./packages/a/src/b.ts`, and packages are imported by name. Use node:assert and no test runner."
)

# Node resolves packages from the script's own folder, so the script moves into its component.
_PLACE = f"""command -v node >/dev/null || {{ echo no-node >"{NOT_RUN}"; exit 1; }}
mkdir -p "${{0%/*}}" && if [ $# = 0 ]; then cp "{SCRATCH}/${{0##*/}}" "$0"; else printf %s "$1" >"$0"; fi || exit"""
_RELATIVE = re.compile(r"""(\b(?:from|import|require|require\.resolve|new URL)\s*\(?\s*["'`])(?=\.\.?[/"'`])""")
_COMPILED = (".ts", ".tsx", ".mts", ".cts", ".jsx", ".vue", ".svelte")
_OBSTACLES = {
    "no-node": Message("sandbox.no-node"),
    "no-typescript": Message("sandbox.no-typescript"),
}
_TEST = """{imports}

const SCRIPT = {lines}.join("\\n");

it({title}, () => {{
  execFileSync(process.execPath, ["--input-type={kind}", "--eval", SCRIPT]);
}});
"""


def _is_test(path: str) -> bool:
    return paths.is_test(path) and paths.language(path) in ("JavaScript", "TypeScript")


def _file_name(stem: str, neighbour: str) -> str:
    return f"{stem.replace('_', '-')}.{neighbour.partition('.')[2]}"


def _test(title: str, script: str, neighbour: str) -> str:
    """Jest and Mocha have `it` as a global."""
    needed = [("execFileSync", "node:child_process")]
    needed += [("it", runner) for runner in ("node:test", "vitest") if re.search(f"[\"']{runner}[\"']", neighbour)][:1]
    form = 'const {{ {} }} = require("{}");' if is_commonjs(neighbour) else 'import {{ {} }} from "{}";'
    return f"// Regression test: {title}\n" + _TEST.format(
        imports="\n".join(form.format(*each) for each in needed),
        lines=json.dumps(script.split("\n"), indent=2),
        title=json.dumps(title),
        kind="commonjs" if is_commonjs(script) else "module",
    )


class _Script(Script):
    def command(self, text: str, side: Side, component: Component) -> tuple[str, list[str]]:
        tree, folder = side.tree, component.folder
        name = f"rebut_script.{'c' if is_commonjs(text) else 'm'}{self.suffix[1:]}"
        own = by_name(tree, root_of(tree, folder))
        named = {package: own[package] for package in own if re.search(f"""["']{re.escape(package)}["'/]""", text)}
        # A package cannot always import itself, nor the others of its workspace.
        home = posixpath.join(folder, "rebut_script") if named else folder
        lines = [_PLACE, *_builds(side, component, text, set(named.values()))]
        for package, target in named.items():
            link = f"./{posixpath.join(home, 'node_modules', package)}"
            place = shlex.quote(posixpath.dirname(link))
            lines.append(f'mkdir -p {place} && ln -s "$PWD"/{shlex.quote(target)} {shlex.quote(link)}')
        code = (
            path for one in (component, *side.layout.dependencies(component)) for path in side.layout.code.get(one, ())
        )
        # A bundler's projects leave out the endings of files, which Node alone does not allow.
        is_compiled = any(path.endswith(_COMPILED) and not path.endswith(".d.ts") for path in code)
        is_bundled = not is_commonjs(text) and {"vite", "vitest"} & table(manifest(tree, folder), *DEPENDENCIES).keys()
        start = f'"{OWN}/javascript/start.cjs" "$0" {shlex.quote(f"./{folder}")} "{NOT_RUN}"'
        start = start if self.suffix == ".ts" or is_compiled or is_bundled else '"$0"'
        lines.append(f"{_plug_n_play(root_of(tree, folder))}\nNODE_NO_WARNINGS=1 exec node {start}")
        moved = _RELATIVE.sub(lambda found: found[1] + "../" * len(list(ancestors(home))), text)
        return name, [
            "/bin/sh",
            "-c",
            "\n".join(lines),
            f"./{posixpath.join(home, name)}",
            *[moved.replace("\0", "\\0")] * (moved != text),
        ]


def _builds(side: Side, component: Component, text: str, named: set[str]) -> list[str]:
    """Of the packages that the script uses, and that the component's tests do not have built."""
    tree, own = side.tree, members(side.tree, root_of(side.tree, component.folder))
    built = {one for one in own for output in outputs(tree, one) if f"./{posixpath.join(one, output)}" in text}
    done = build(side, component).commands if component in side.layout.code else ()
    wanted = commands(side, named | built | uses(tree, component.folder) - {component.folder})
    log = f'"{SCRATCH}/build.log"'
    return [f"({line}) >{log} 2>&1 || tail -n 12 {log}" for line in wanted if line not in done]


def _plug_n_play(root: str) -> str:
    return f"""pnp="$PWD"/{shlex.quote(posixpath.join(root, ".pnp"))}
[ -f "$pnp.cjs" ] && export NODE_OPTIONS="--require \\"$pnp.cjs\\" $NODE_OPTIONS"
[ -f "$pnp.loader.mjs" ] && NODE_OPTIONS="$NODE_OPTIONS --experimental-loader \\"$pnp.loader.mjs\\"\""""


SCRIPTS = [
    _Script("javascript", ".js", "node", "//", TestFormat(_is_test, _file_name, _test), _OBSTACLES, _NOTE),
    _Script("typescript", ".ts", "node", "//", None, _OBSTACLES, _NOTE),
]
