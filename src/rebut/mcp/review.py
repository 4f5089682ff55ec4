"""The tools that review, answer a finding and run a script."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from rebut.core.claim import Claim
from rebut.core.errors import UserError
from rebut.core.plain import plain
from rebut.core.profiles import PROFILES
from rebut.core.report import Report
from rebut.dedupe.interchange import parse_findings
from rebut.git.target import Selector
from rebut.languages.registry import ScriptName
from rebut.mcp.tool import Evidence, Lang, Outcome, Reviewers, Stdin, Tool, ToolContext
from rebut.project import inputs
from rebut.project.evidence import evidence_in
from rebut.pulls.pipeline import prepare, review_pull
from rebut.report.data import finding_data, report_data
from rebut.review import pipeline, rule
from rebut.sandbox.options import chosen
from rebut.sandbox.trial import try_script

_OF_A_CLAIM = ("id", "kind", "text", "state", "reason", "finding")
_SEEN_CHARS = 300
Verifier = Annotated[str | None, Field(description="The provider that verifies, or `host`.")]


class _OnChange(Tool):
    slow = True
    base: str | None = Field(None, description="All work since this branch or commit.")
    uncommitted: bool = Field(False, description="Only what is not committed.")
    staged: bool = Field(False, description="Only what is staged.")
    range: str | None = Field(None, description="These commits, as A..B.")
    patch: str | None = Field(None, description="A file that holds a patch.")
    stdin: Stdin = None

    def files(self) -> list[str | None]:
        return [self.patch]

    def selector(self, context: ToolContext) -> Selector:
        return Selector(self.base, self.uncommitted, self.staged, self.range, context.files.get(self.patch or ""))


class Review(_OnChange):
    """Have all work since the base, or what an argument names, reviewed independently. Only the verdict `pass` is one.
    Report its `level`: `read` (nothing ran), `tested`, or `demonstrated` (each promise was shown by a run).
    Unless the user asked for another model, give `reviewer: ["host"]` and `verifier: "host"`.
    On `waiting`, give the `brief` of each of its `requests` to a fresh subagent, whose answer goes on with this call.
    It can take minutes: after a time-out, make the same call again. After a breaker, calling again asks the user."""

    name = "review"
    pr: str | None = Field(None, description="A pull request of this repository, by number or URL. Nothing is posted.")
    code: list[str] = Field([], description="Whole source files.")
    plan: str | None = Field(None, description="A file with a plan, for a design review.")
    content: str | None = Field(None, description="A file with any other text.")
    why: str | None = Field(None, description="What the change is for, in the user's words. Not your reasoning.")
    focus: list[str] = Field([], description="Worries; NAME=TEXT is for one reviewer.")
    evidence: Evidence
    criteria: str | None = Field(None, description="A file of acceptance criteria to audit.")
    imports: list[str] = Field([], alias="import", description="Files of other tools' findings, to be verified too.")
    profile: str = Field("quick", description=f"One of {', '.join(PROFILES)}.")
    reviewer: Reviewers
    accept_single: bool = Field(False, description="If one of two reviewers fails, go on. Only if the user says so.")
    role: list[str] = Field([], description="Further roles that review.")
    verifier: Verifier = None
    run: bool | None = Field(
        None, description="Run code, in the sandbox. Default: yes, but not for `pr` or `patch`. False is `--no-run`."
    )
    test_command: str | None = Field(None, description="How the tests are run.")
    mutants: bool = Field(False, description="See whether the tests notice faults put in.")
    rounds: int | None = Field(None, description="Allow this review only 1, 2 or 3 rounds.")
    new: bool = Field(False, description="Begin again at round 1. Open P1s stay.")
    retry: bool = Field(False, description="Redo void or malformed answers, and runs that timed out.")
    lang: Lang = None

    @field_validator("pr", mode="before")
    @classmethod
    def _number_as_text(cls, value: object) -> object:
        return str(value) if type(value) is int else value

    def files(self) -> list[str | None]:
        return [self.patch, *self.code, self.plan, self.content, *self.evidence, self.criteria, *self.imports]

    def implied(self, context: ToolContext) -> dict[str, object]:
        runs = self.run or (self.run is None and not (self.pr or self.patch or self.plan or self.content))
        return {"python": context.run.python, "mount": context.run.mounts} if runs else {"no_run": self.run is False}

    def call(self, context: ToolContext) -> Outcome:
        is_own, says_how = self.pr is None and self.patch is None, bool(self.test_command or self.mutants)
        if says_how and (self.run is False or not (self.run or is_own)):
            raise UserError("`test_command` and `mutants` say how code is run; give `run: true`.")
        files, selector = context.files, self.selector(context)
        selector.code = [files[name] for name in self.code]
        selector.plan, selector.content = files.get(self.plan or ""), files.get(self.content or "")
        same = {
            "why",
            "focus",
            "profile",
            "accept_single",
            "verifier",
            "test_command",
            "mutants",
            "rounds",
            "new",
            "retry",
            "lang",
        }
        options = self.options(context, selector=selector, **self.model_dump(include=same))
        options.reviewers, options.roles = self.reviewer, self.role
        options.run = chosen(says_how or self.run, context.run, is_own=is_own and not (self.plan or self.content))
        options.evidence = evidence_in(context.ws, self.evidence, files.__getitem__)
        options.criteria = inputs.criteria_in(files[self.criteria]) if self.criteria else ""
        options.imports = [f for name in self.imports for f in parse_findings(inputs.text_in(files[name]), name)]
        if self.pr is None:
            report = pipeline.review(context.ws, options, context.progress)
        else:
            opened = prepare(context.ws, options, self.pr, anywhere=False)
            report = review_pull(context.ws, opened, options, context.progress)
        halted = report.breaker and report.verdict == "waiting" and not report.calls
        return Outcome(_in_short(report), report.calls, report if halted else None)


class Rule(Tool):
    """Answer a finding as its author. To end one that blocks, the verifier has to agree.
    Unless the user asked for another model, give `verifier: "host"`."""

    name, slow, positional = "rule", True, ("id", "status")
    id: str = Field(description="A finding, such as F-001.")
    status: Literal["confirmed", "partial", "rejected", "deferred", "fixed"]
    why: str = Field(description="Your reason.")
    evidence: list[str] = Field([], description="Lines that show it, each as FILE:LINE.")
    verifier: Verifier = None
    retry: bool = Field(False, description="Ask again after a void ruling.")

    def call(self, context: ToolContext) -> Outcome:
        options = self.options(context, verifier=self.verifier)
        ruled = rule.rule(
            context.ws, self.id, self.status, self.why, self.evidence, options, context.progress, retry=self.retry
        )
        shown = {"finding": finding_data(ruled.finding), "report": _in_short(ruled.report)}
        return Outcome(plain(ruled) | shown, ruled.calls)


class Try(_OnChange):
    """Run a script on base and head, in the sandbox, and show what differs. No model is asked."""

    name, read_only = "try", True
    script: str = Field(description="Its text. It runs in the project's root, and exits 0 if the behaviour is right.")
    language: ScriptName = "python"

    def call(self, context: ToolContext) -> Outcome:
        trial = try_script(context.ws, self.selector(context), self.language, self.script, context.run)
        taken = (*trial.base.pictures, *trial.head.pictures)
        files = {one.id: str(context.ws.pictures.path(one.id)) for one in taken}
        return Outcome({"result": trial.result} | plain(trial) | {"pictures": files})


def _in_short(report: Report) -> dict[str, Any]:
    """The claims without their scripts and runs, which `show` has."""

    def short(claim: Claim) -> dict[str, Any]:
        seen = claim.head.printed.strip().rpartition("\n")[2][:_SEEN_CHARS] if claim.head else ""
        return {name: value for name, value in plain(claim).items() if name in _OF_A_CLAIM} | {"seen": seen}

    return report_data(report) | {"claims": list(map(short, report.claims))}
