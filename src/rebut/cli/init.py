from typing import Annotated, Literal

import typer

from rebut.cli import common
from rebut.cli.locale import chosen_locale
from rebut.core.plain import plain
from rebut.core.verdict import Step
from rebut.messages import Message
from rebut.report.text import Printer
from rebut.setup.init import write_settings

Endpoint = Literal["general", "coding"]
Region = Literal["global", "china"]


def init(
    policy: Annotated[bool, typer.Option("--policy", help="Also write a `.rebut.toml` for this repository.")] = False,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="Add this service, and look for no other.")] = None,
    endpoint: Annotated[Endpoint | None, typer.Option(help="For the presets kimi and zai. Default: general.")] = None,
    region: Annotated[Region | None, typer.Option(help="For kimi and zai: china is for mainland accounts.")] = None,
    base_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The preset's address, for azure, vertex or a server on another port."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The preset's model. lm-studio and vllm need one.")
    ] = None,
    style: common.FormatOption = "text",
) -> None:
    """Find your key variables and agent CLIs, without calling any, and write the settings."""
    chosen = {"preset": preset, "endpoint": endpoint, "region": region, "base_url": base_url, "model": model}
    with common.workspace() as ws:
        result = write_settings(ws, policy=policy, chosen={key: value for key, value in chosen.items() if value})
    if style == "json":
        common.print_json(plain(result))
        return
    printer = Printer(chosen_locale())
    common.say(
        Message("init.settings", file=result.settings),
        *([Message("init.policy", file=result.policy)] if result.policy else []),
    )
    printer.items(
        Message("init.added") if preset else Message("init.found"),
        [
            Message("init.through", name=f.name, through=f.through)
            if f.added
            else Message("init.through-known", name=f.name, through=f.through)
            for f in result.found
        ],
    )
    printer.items(Message("init.note"), result.notices)
    if result.providers:
        first = result.found[0].name if preset else result.providers[0]
        allow = Step(f"rebut allow {first}", Message("init.step-allow"), "person")
        check = Step(f"rebut doctor --allow {first}", Message("init.step-doctor"), "person")
        printer.steps([check, allow, Step("rebut review", Message("init.step-review"))])
    else:
        common.say("", Message("init.nothing-found"))
        printer.steps([Step("rebut review --reviewer host", Message("init.step-host"))])
