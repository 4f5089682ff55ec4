"""Put prompts together. They hold no clock time, random value or absolute path, so the same inputs ask the same."""

from collections.abc import Sequence
from functools import cache
from importlib import resources
from typing import NamedTuple

from rebut.core.plain import digest
from rebut.core.run import Picture
from rebut.messages import Locale
from rebut.roles.role import Role


class Material(NamedTuple):
    name: str
    caption: str
    text: str
    pictures: Sequence[Picture] = ()
    """Those mentioned in the text that the model may be shown."""


@cache
def frame(name: str) -> str:
    text = (resources.files("rebut.roles") / "frames" / f"{name}.md").read_text(encoding="utf-8").strip()
    if "$SCRIPT_LANGUAGES" not in text:
        return text
    from rebut.languages.registry import SCRIPTS

    *first, last = (f"`{script}`" for script in SCRIPTS)
    return text.replace("$SCRIPT_LANGUAGES", f"{', '.join(first)} or {last}")


def prompt(
    stage: str, role: Role, materials: Sequence[Material], remarks: Sequence[str] = (), lang: Locale = "en"
) -> str:
    """What all reviewers share comes first and the role's own text last, so that providers' prompt caches hit."""
    blocks = [fenced(material) for material in materials if material.text.strip()]
    language = [] if lang == "en" else [frame(f"language-{lang}")]
    return "\n\n".join([*blocks, *language, *remarks, frame(stage), role.text])


def repair_prompt(stage: str, reply: str, fault: str) -> str:
    caption = (
        f"This answer could not be used: {fault}. Give it again in the right form. Keep all that it says, add nothing."
    )
    return f"{fenced(Material('answer', caption, reply))}\n\n{frame(stage)}"


def fenced(material: Material) -> str:
    # The tag is a hash of the text, which therefore cannot hold its own closing line.
    label = f"{material.name} {digest(material.text)[:12]}"
    return f"{material.caption}\n<<{label}>>\n{material.text.rstrip(chr(10))}\n<</{label}>>"
