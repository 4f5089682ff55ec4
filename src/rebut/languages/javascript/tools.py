"""How tests and scripts run on Node, and how a script becomes a test."""

import json
import re

from rebut.core import paths
from rebut.core.job import NOT_RUN, SCRATCH, Component
from rebut.core.proof import is_commonjs
from rebut.languages.language import Script, TestFormat
from rebut.languages.side import Side
from rebut.messages import Message

_REPORT = "rebut-junit.xml"
# Node resolves imports from the script's own folder, so the script moves to the project's root.
_NODE = f"""
cannot() {{ echo "$1" >"{NOT_RUN}"; exit 1; }}
command -v node >/dev/null || cannot no-node
cp "{SCRATCH}/$0" "$0"
case "$0" in *js) exec node "$0";; esac
[ -x node_modules/.bin/tsx ] && exec node_modules/.bin/tsx "$0"
for flag in --experimental-transform-types --experimental-strip-types; do
  node $flag -e 'process.exit(+!process.features.typescript)' 2>/dev/null && exec node $flag --no-warnings "$0"
done
cannot no-typescript
"""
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


def test_command(side: Side, folder: str) -> str | None:
    try:
        script = str(json.loads(side.text(folder, "package.json"))["scripts"]["test"])
    except (ValueError, LookupError, TypeError):
        return None
    if re.fullmatch(r"vitest( [^;&|]*)?", script):
        return f"npm test -- --run --reporter=junit --outputFile={_REPORT}"
    if re.fullmatch(r"node( [^;&|]*)? --test( [^;&|]*)?", script) and "--test-reporter" not in script:
        return script.replace("node", f"node --test-reporter=junit --test-reporter-destination={_REPORT}", 1)
    return None if "no test specified" in script else "npm test"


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
        file = f"rebut_script.{'c' if is_commonjs(text) else 'm'}{self.suffix[1:]}"
        return file, ["/bin/sh", "-c", _NODE, file]


SCRIPTS = [
    _Script("javascript", ".js", "node", "//", TestFormat(_is_test, _file_name, _test), _OBSTACLES),
    _Script("typescript", ".ts", "node", "//", None, _OBSTACLES),
]
