import json
import os
import subprocess

from projects import make_venv
from samples import TOOLCHAINS, Edit, Sample

NODE = TOOLCHAINS / "node/bin"
TOOLS = TOOLCHAINS / "node-tools"
IS_INSTALLED = (TOOLS / "runners/installed").exists()
IGNORED = {".gitignore": "node_modules/\ndist/\n.venv/\n.yarn/\n.pnp.*\n"}
BERRY = "yarn@4.19.0"


def package(**fields):
    return json.dumps(fields, indent=2) + "\n"


def duplicate(source, target):
    """With hard links where the file system allows."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["cp", "-alT", source, target], capture_output=True).returncode:
        subprocess.run(["cp", "-afT", source, target], check=True)


def add_runners(folder):
    """Vitest, Jest, Mocha, AVA and TypeScript."""
    duplicate(TOOLS / "runners/node_modules", folder / "node_modules")


def install_manager(name, home):
    """In the home folder, each in another of the usual ways. Returns the user's variables."""
    folders, variables = [NODE], {}
    if name == "pnpm":
        variables["PNPM_HOME"] = folder = home / ".local/share/pnpm"
        duplicate(TOOLS / "managers/node_modules/pnpm", folder / "global/5/node_modules/pnpm")
        (folder / "pnpm").write_text(
            '#!/bin/sh\nbasedir=${0%/*}\nexec "$basedir/global/5/node_modules/pnpm/pnpm" "$@"\n'
        )
        (folder / "pnpm").chmod(0o755)
        folders.append(folder)
    elif name == "yarn":
        duplicate(TOOLS / "managers/node_modules/yarn", home / ".npm-global/lib/node_modules/yarn")
        (home / ".npm-global/bin").mkdir()
        (home / ".npm-global/bin/yarn").symlink_to("../lib/node_modules/yarn/bin/yarn.js")
        folders.append(home / ".npm-global/bin")
    elif name == "berry":
        (kept := home / ".cache/node/corepack/v1/yarn" / BERRY.partition("@")[2]).mkdir(parents=True)
        duplicate(TOOLS / "berry/node_modules/@yarnpkg/cli-dist/bin/yarn.js", kept / "yarn.js")
        (kept / ".corepack").write_text(json.dumps({"bin": ["yarn", "yarnpkg"], "hash": "sha512.0"}))
        (home / "bin").mkdir()
        (home / "bin/yarn").symlink_to(NODE.parent / "lib/node_modules/corepack/dist/yarn.js")
        folders.append(home / "bin")
        variables |= {"YARN_ENABLE_TELEMETRY": "0", "COREPACK_ENABLE_NETWORK": "0"}
    return variables | {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}


def run(command, folder, home, variables):
    env = {"HOME": home, "npm_config_update_notifier": "false", "pnpm_config_update_notifier": "false"} | variables
    env = {name: str(value) for name, value in env.items()}
    done = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def _install_pnpm(root, home):
    # The sample pins a version that is not installed.
    variables = install_manager("pnpm", home) | {"pnpm_config_pm_on_fail": "ignore"}
    run("pnpm install --offline", root, home, variables)
    return variables


def _install_both(root, home):
    make_venv(root / "backend/.venv")
    add_runners(root / "frontend")
    (root / "frontend/node_modules/@shop").mkdir()
    for name in ("money", "cart"):
        (root / "frontend/node_modules/@shop" / name).symlink_to(f"../../packages/{name}")
    return install_manager("npm", home)


def _install_jest(root, home):
    add_runners(root)
    return install_manager("yarn", home)


CODE = """
function total(prices) {
  return prices.reduce((sum, price) => sum + price, 0);
}

function mean(prices) {
  return total(prices) / Math.max(prices.length, 1);
}
"""
COMMON_JS = CODE + "\nmodule.exports = { total, mean };\n"
MODULE = CODE.replace("function", "export function")
TYPED = MODULE.replace("(prices) {", "(prices: number[]): number {")
EXPECTING = """
test("adds prices", () => {
  expect(total([2, 3])).toBe(5);
});

test("takes the mean", () => {
  expect(mean([4])).toBe(4);
});
"""
ASSERTING = 'import assert from "node:assert";\nimport { test } from "node:test";\n' + (
    EXPECTING.replace("expect(", "assert.equal(").replace(").toBe(", ", ")
)
BUILD = 'import { cpSync } from "node:fs";\n\ncpSync("src", "dist", { recursive: true });\n'


def _sample(name, files, install, command, code, test, language, imported):
    return Sample(
        name,
        IS_INSTALLED,
        IGNORED | files,
        install,
        command,
        2,
        sound=Edit(code, "sum + price, 0)", "sum + price, 0) /* 0 */"),
        broken=Edit(code, "sum + price", "price - sum"),
        broken_test="adds prices",
        weakened=Edit(test, 'test("takes', 'test.skip("takes'),
        defect=Edit(code, "Math.max(prices.length, 1)", "prices.length"),
        language=language,
        script='import assert from "node:assert";\n'
        f'import {{ mean }} from "{imported}";\n\nassert.equal(mean([]), 0);\n',
    )


def _workspace(**top):
    """`cart` has the tests, and gets `money` from what that builds."""
    return {
        "package.json": package(private=True, **top),
        "packages/money/package.json": package(
            name="@shop/money", version="1.0.0", type="module", main="dist/index.js", scripts={"build": "node build.js"}
        ),
        "packages/money/build.js": BUILD,
        "packages/money/src/index.js": MODULE,
        "packages/cart/package.json": package(
            name="@shop/cart",
            type="module",
            scripts={"test": "node --test"},
            dependencies={"@shop/money": "workspace:*"},
        ),
        "packages/cart/cart.test.js": 'import { mean, total } from "@shop/money";\n' + ASSERTING,
    }


SAMPLES = [
    _sample(
        "an npm workspace with vitest, beside Python",
        {
            "backend/pyproject.toml": '[project]\nname = "backend"\nversion = "1"\n',
            "backend/test_backend.py": "def test_is_not_run():\n    assert False\n",
            "frontend/package.json": package(private=True, workspaces=["packages/*"], scripts={"test": "vitest"}),
            "frontend/packages/money/package.json": package(name="@shop/money", type="module", main="index.ts"),
            "frontend/packages/money/index.ts": TYPED,
            "frontend/packages/cart/package.json": package(name="@shop/cart", dependencies={"@shop/money": "*"}),
            "frontend/packages/cart/cart.test.ts": 'import { expect, test } from "vitest";\n'
            'import { mean, total } from "@shop/money";\n' + EXPECTING,
        },
        _install_both,
        "cd frontend && npm test -- --run",
        "frontend/packages/money/index.ts",
        "frontend/packages/cart/cart.test.ts",
        "typescript",
        "@shop/money",
    ),
    _sample(
        "Yarn 1 with jest",
        {
            "package.json": package(name="shop", scripts={"test": "NODE_OPTIONS=--no-warnings jest"}),
            "yarn.lock": "# yarn lockfile v1\n",
            "money.js": COMMON_JS,
            "money.test.js": 'const { mean, total } = require("./money");\n' + EXPECTING,
        },
        _install_jest,
        "yarn test",
        "money.js",
        "money.test.js",
        "javascript",
        "./money.js",
    ),
    _sample(
        "pnpm in the home folder with node --test",
        _workspace(packageManager="pnpm@12.0.0", scripts={"test": "pnpm -r build && pnpm -r test"})
        | {"pnpm-workspace.yaml": "packages:\n  - packages/*\n"},
        _install_pnpm,
        "pnpm test",
        "packages/money/src/index.js",
        "packages/cart/cart.test.js",
        "javascript",
        "@shop/money",
    ),
]
