import shutil
import subprocess
from pathlib import Path

from samples import TOOLCHAINS, Edit, Sample


def _toolchain():
    """Asked before tests change the home folder."""
    if (TOOLCHAINS / "rust/bin/cargo").exists():
        return TOOLCHAINS / "rust"
    asked = shutil.which("rustc") and subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True)
    return Path(asked.stdout.strip()) if asked and asked.returncode == 0 else None


TOOLCHAIN, RUSTUP = _toolchain(), shutil.which("rustup")
STABLE = "stable-x86_64-unknown-linux-gnu"


def under_rustup(root, home):
    """The folders that rustup makes. Where it is not installed, a script stands for its proxies."""
    programs, toolchains = home / ".cargo/bin", home / ".rustup/toolchains"
    programs.mkdir(parents=True)
    toolchains.mkdir(parents=True)
    (toolchains / STABLE).symlink_to(TOOLCHAIN)
    (home / ".rustup/settings.toml").write_text(f'version = "12"\ndefault_toolchain = "{STABLE}"\n')
    if RUSTUP:
        (programs / "rustup").symlink_to(RUSTUP)
    else:
        (programs / "rustup").write_text(f'#!/bin/sh\nexec "{TOOLCHAIN}/bin/${{0##*/}}" "$@"\n')
        (programs / "rustup").chmod(0o755)
    for name in ("cargo", "rustc", "rustdoc"):
        (programs / name).symlink_to("rustup")
    return {"PATH": f"{programs}:/usr/bin:/bin", "RUSTUP_AUTO_INSTALL": "0"}


def manifest(name, *more):
    return "\n".join([f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"', *more, ""])


LIBRARY = """
    /// ```
    /// assert_eq!(shop::total(&[2]), 2);
    /// ```
    pub fn total(prices: &[u32]) -> u32 {
        prices.iter().sum()
    }

    pub fn mean(prices: &[u32]) -> u32 {
        total(prices) / prices.len().max(1) as u32
    }
"""
UNIT_TESTS = """
    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn adds_prices() {
            assert_eq!(total(&[1, 2]), 3);
        }

        #[test]
        fn takes_the_mean() {
            assert_eq!(mean(&[2, 4]), 3);
        }
    }
"""
SAMPLES = [
    Sample(
        name="Rust under rustup",
        is_installed=bool(TOOLCHAIN),
        files={
            ".gitignore": "target/\nCargo.lock\n",
            "Cargo.toml": manifest("shop"),
            "src/lib.rs": LIBRARY + UNIT_TESTS,
        },
        install=under_rustup,
        command="cargo test --offline",
        tests=3,
        sound=Edit("src/lib.rs", "prices.iter().sum()", "prices.iter().sum::<u32>().min(u32::MAX - 0)"),
        broken=Edit("src/lib.rs", ".sum()", ".product()"),
        broken_test="adds_prices",
        weakened=Edit("src/lib.rs", "assert_eq!(mean(&[2, 4]), 3);", "mean(&[2, 4]);"),
        defect=Edit("src/lib.rs", "prices.len().max(1) as u32", "prices.len() as u32"),
        language="rust",
        script="fn main() {\n    assert_eq!(shop::mean(&[]), 0);\n}\n",
    )
]
