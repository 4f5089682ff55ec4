"""The tool that takes consent back. None gives it."""

from pydantic import Field

from rebut.mcp.tool import Outcome, Tool, ToolContext
from rebut.setup import consent


class Revoke(Tool):
    """Take consent back at once, also from work that is running. Only the user can give it again."""

    name = "revoke"
    provider: str | None = Field(None, alias="name", description="A provider, for this project.")
    task: str | None = Field(None, description="All that was allowed for this task.")
    downloads: bool = Field(False, description="Downloads of this project's packages.")
    everything: bool = Field(False, alias="all", description="Every consent, in every project.")

    def call(self, context: ToolContext) -> Outcome:
        how_many = consent.revoke(
            context.ws, self.provider, self.task, everything=self.everything, downloads=self.downloads
        )
        return Outcome({"revoked": how_many})
