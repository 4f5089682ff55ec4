from typing import Any

from typer.core import TyperCommand


class Verb(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        # typer would print `<bool>` beside a flag, as if it took a value.
        for parameter in self.get_params(ctx):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        super().format_help(ctx, formatter)
