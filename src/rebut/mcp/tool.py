"""What a tool is: a model of its arguments, named as the command line names them, which can run itself."""

import os
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rebut.batch.state import BatchState
from rebut.core.errors import UserError
from rebut.core.progress import Progress
from rebut.core.report import Call, Report
from rebut.git.target import Document
from rebut.messages import Locale
from rebut.project import inputs
from rebut.project.invocation import Invocation
from rebut.project.rerun import rerun_command, words_for
from rebut.project.workspace import Workspace
from rebut.review.options import Options
from rebut.sandbox.options import RunOptions
from rebut.setup.connection import Origin

Reviewers = Annotated[list[str], Field([], description="Providers, or `host`. Two answer blind to each other.")]
Evidence = Annotated[
    list[str], Field([], description="Files of the project to consider, such as a log or a screenshot.")
]
Stdin = Annotated[str | None, Field(description="The text of the file that is named `-`.")]
Lang = Annotated[Locale | None, Field(description="The language that models answer in, and that the user is asked in.")]


@dataclass
class ToolContext:
    ws: Workspace
    origin: Origin
    run: RunOptions
    progress: Progress
    reviewing: bool = False
    """Whether this server has a review under way."""
    files: dict[str, Document] = field(default_factory=dict)
    expected: str = ""
    """Where an answer goes on with the call: what that was about."""


@dataclass
class Outcome:
    data: Any
    """What the command prints with `--format json`."""
    calls: list[Call] = field(default_factory=list)
    halted: Report | None = None
    unallowed: list[str] = field(default_factory=list)
    """Providers that lack consent, and that no call was put to."""
    batch: BatchState | None = None
    """One that may wait for the user to accept a cost."""
    then: "Tool | None" = None
    """The call that goes on once the user has said yes, if not the same one."""


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: ClassVar[str]
    slow: ClassVar[bool] = False
    """It asks a model or runs code: it outlives its call, and the same call joins it."""
    read_only: ClassVar[bool] = False
    positional: ClassVar[tuple[str, ...]] = ()

    def call(self, context: ToolContext) -> Outcome:
        raise NotImplementedError

    def files(self) -> list[str | None]:
        return []

    def implied(self, context: ToolContext) -> dict[str, object]:
        """The options that the command needs beside the arguments, to do the same."""
        return {}

    @classmethod
    def parse(cls, arguments: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "extra_forbidden":
                known = ", ".join(each.alias or name for name, each in cls.model_fields.items()) or "none"
                raise UserError(f"{cls.name} has no argument `{first['loc'][0]}`; it takes {known}.") from None
            raise UserError(f"`{first['loc'][0]}` does not fit ({first['msg'].lower()}); correct it.") from None

    def read(self, ws: Workspace) -> dict[str, Document]:
        names, stdin = [name for name in self.files() if name is not None], getattr(self, "stdin", None)
        if ("-" in names) != (stdin is not None):
            raise UserError("`stdin` is the text of a file that is named `-`; give both, or neither.")
        given = Document(None, (stdin or "").encode(errors="replace"))
        return {name: given if name == "-" else inputs.project_file(ws, name) for name in names}

    def consented(self, context: ToolContext, **chosen: Any) -> Options:
        """With all that the user's consent is bound to."""
        # Not the agent's own variables: in a server they go on naming the conversation that started it.
        conversation = os.environ.get("REBUT_CONVERSATION") or context.origin.conversation
        task = os.environ.get("REBUT_TASK", "")
        return Options(**chosen, task=task, conversation=conversation, connection=context.origin.run)

    def options(self, context: ToolContext, **chosen: Any) -> Options:
        given = self.model_dump(by_alias=True, exclude_defaults=True, exclude={"stdin"})
        values = [given.pop(name) for name in self.positional]
        options = words_for(given | self.implied(context))
        like_option = any(value.startswith("-") for value in values)
        words = [self.name, *options, "--", *values] if like_option else [self.name, *values, *options]
        call = self.model_dump(by_alias=True, exclude_defaults=True, exclude={"retry"})
        context.ws.invocation = Invocation(words, list(context.files.values()), context.expected, call)
        return self.consented(context, **chosen, again=rerun_command(context.ws, words))
