"""The tools that get other models' views."""

from typing import Literal

from pydantic import Field

from rebut.advice import discussion, opinions
from rebut.core.plain import plain
from rebut.mcp.tool import Evidence, Lang, Outcome, Reviewers, Stdin, Tool, ToolContext
from rebut.project.evidence import evidence_in
from rebut.review.options import Options


class _View(Tool):
    slow = True
    evidence: Evidence
    stdin: Stdin = None
    reviewer: Reviewers
    lang: Lang = None

    def files(self) -> list[str | None]:
        return [*self.evidence]

    def options_for(self, context: ToolContext) -> Options:
        evidence = evidence_in(context.ws, self.evidence, context.files.__getitem__)
        return self.options(context, evidence=evidence, reviewers=self.reviewer, lang=self.lang)


class Discuss(_View):
    """Have models talk a question through, and sum up where they agree. Only when the user asks for it.
    Show the user each speech before your own view."""

    name, positional = "discuss", ("question",)
    question: str
    rounds: int = Field(discussion.MOST_ROUNDS, description="At most this many, up to 3.")
    focus: list[str] = Field([], description="What to look at; NAME=TEXT is for one speaker.")

    def call(self, context: ToolContext) -> Outcome:
        options = self.options_for(context)
        options.focus = self.focus
        views = discussion.discuss(context.ws, options, self.question, self.rounds, context.progress)
        return Outcome(plain(views), views.calls)


class Delegate(_View):
    """Put a task to one role, which answers in prose. It can read the project, but not edit, run code or delegate,
    and it changes no verdict. Unless the user asked for another model, give `reviewer: ["host"]`."""

    name, positional = "delegate", ("role",)
    role: str = Field(description="Such as adviser, judge, security or design; `rebut roles` lists all.")
    task: str = Field("", description="What it is to look into.")
    finding: str | None = Field(None, description="A finding that the task is about, such as F-001.")
    access: Literal["tools", "packet"] = Field("tools", description="`packet` withholds the tools that read files.")

    def call(self, context: ToolContext) -> Outcome:
        options = self.options_for(context)
        views = opinions.consult(context.ws, options, self.role, self.finding, self.task, context.progress, self.access)
        for step in views.next:
            # No shell has this verb, so a person can only say when.
            if step.who == "person" and step.command.startswith(f"rebut {self.name} "):
                step.who, step.why = "author", f"a call of this tool, to make only when the user says so: {step.why}"
        return Outcome(plain(views), views.calls)
