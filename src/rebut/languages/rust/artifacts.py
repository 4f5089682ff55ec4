"""What a run of Cargo built of the project's own packages, and from which files."""

import json
import posixpath
import re
from contextlib import suppress
from typing import NamedTuple

from rebut.core.job import SCRATCH
from rebut.languages.rust.output import Section

LOG, BUILT, INPUTS = "cargo-log", "cargo-built", "cargo-inputs"
# The compiler lists an artifact's sources in a file that bears the same hash.
LIST_INPUTS = f"""grep -o '[0-9a-f]\\{{16\\}}' "{SCRATCH}/{BUILT}" >"{SCRATCH}/hashes"
folder=$(sed -n 's/.*"executable":"\\([^"]*\\)\\/debug\\/.*/\\1/p' "{SCRATCH}/{BUILT}" | head -n 1)
find "${{folder:-target}}/" -name incremental -prune -o -name '*.d' -print 2>/dev/null | grep -Ff "{SCRATCH}/hashes" |
  tr '\\n' '\\0' | xargs -0 head -qn 1 >"{SCRATCH}/{INPUTS}" 2>/dev/null
"""
_HASH = re.compile(r"\b[0-9a-f]{16}\b")


class Artifact(NamedTuple):
    package: str
    """Its folder."""
    name: str
    source: str
    """The root of its crate, from the top."""
    kind: str
    """`lib` for each kind of library."""
    is_test: bool
    features: list[str]
    file: str


def artifacts_in(log: str) -> list[Artifact]:
    found = []
    for line in re.findall(r'(?m)^\{"reason":"compiler-artifact".*', log):
        with suppress(ValueError, LookupError, TypeError):
            row = json.loads(line)
            target, file = row["target"], row["executable"] or row["filenames"][0]
            kind = (
                target["kind"][0] if target["kind"][0] in ("bin", "test", "example", "bench", "custom-build") else "lib"
            )
            package, source = posixpath.dirname(row["manifest_path"]), posixpath.normpath(target["src_path"])
            name = str(target["name"]).replace("-", "_")
            found.append(Artifact(package, name, source, kind, row["profile"]["test"], list(row["features"]), file))
    return found


def printed_by(section: Section, built: list[Artifact]) -> Artifact | None:
    if section.source:
        return next((one for one in built if posixpath.basename(one.file) == section.program), None)
    name = section.program.replace("-", "_")
    return next((one for one in built if (one.kind, one.name, one.is_test) == ("lib", name, False)), None)


def inputs_of(artifact: Artifact, listed: str) -> list[str]:
    """As the compiler was given them: from the workspace's root or, for a package outside that, from the top."""
    own = _HASH.findall(artifact.file)[-1:]
    rows = (row.partition(": ") for row in listed.split("\n"))
    names = next((names for file, _, names in rows if own and own[0] in file), "")
    return [name.replace("\\ ", " ") for name in re.split(r"(?<!\\) ", names) if name]
