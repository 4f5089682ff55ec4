"""The tool with which a reviewer runs a script. Its answer says at once what the run would count for."""

from rebut.core.claim import Evidence, verdict_on
from rebut.core.run import Picture, note_lines
from rebut.git.change import Change
from rebut.git.command import GitError
from rebut.git.patch import patched
from rebut.languages.registry import SCRIPTS
from rebut.llm.tools import Tool, ToolError
from rebut.project.workspace import Workspace
from rebut.sandbox.evidence import Examiner
from rebut.sandbox.runner import Runner
from rebut.sandbox.trial import Comparison
from rebut.store.scripts import Tried

_PATCHED_CHARS = 1_500


def try_tool(ws: Workspace, runner: Runner, change: Change, *, sandboxed: bool, proves: bool = True) -> Tool:
    examiner = Examiner(runner, change.diff)
    pictures: dict[str, Picture] = {}

    def run(script: str, language: str = "python", patch: str = "") -> str:
        if not script.strip():
            raise ToolError("the script is empty")
        if language not in SCRIPTS:
            raise ToolError(f"language is one of {', '.join(SCRIPTS)}")
        tried = Tried(language, ws.mask(script), ws.mask(patch) or None)
        evidence = examiner.examine(language, tried.script)
        pictures.update({each.id: each for each in (*evidence.base.pictures, *evidence.head.pictures)})
        lines = list(map(str, Comparison(evidence.base, evidence.head).lines))
        if tried.patch:
            try:
                tree = patched(ws.repo, change.diff.head.id, tried.patch, change.head.shows)
            except GitError as error:
                raise ToolError(f"the patch does not apply: {ws.mask(error.detail)}") from None
            mended = runner.script(tree, language, tried.script, confirmed=False)
            pictures.update({each.id: each for each in mended.pictures})
            lines += ["", f"With the patch it {mended.summary}", mended.printed[-_PATCHED_CHARS:].rstrip()]
            lines += note_lines([note for note in mended.notes if note not in evidence.head.notes])
        return "\n".join([*lines, "", f"{ws.scripts.add(tried)}: {_worth(evidence) if proves else 'it is recorded.'}"])

    description = (
        "Run a script on base and on head, from the project's root, with no network. "
        f"language is one of {', '.join(SCRIPTS)} (default: python). "
        "With patch, a unified diff, it also runs on head so mended."
    )
    optional = {"language": "string", "patch": "string"}
    return Tool("try", description, {"script": "string"}, optional, run, for_programs=sandboxed, pictures=pictures)


def _worth(evidence: Evidence) -> str:
    if evidence.head.outcome == "failed" and evidence.base.outcome == "passed":
        return "it can prove a finding."
    if evidence.head.outcome == "failed":
        return "it can prove a finding only with a patch that makes it pass."
    state, why = verdict_on("preserve" if evidence.base.outcome == "passed" else "promise", evidence)
    worth = {"shown": "it shows a promise.", "kept": "it shows a preserved behaviour, and no promise."}
    return worth.get(state) or f"it shows nothing: {why}."
