"""For verbs that only look at what is stored, and so can do without the settings."""

import sys

from rebut.core.errors import UserError
from rebut.core.language import Language
from rebut.core.text import one_line
from rebut.flows.workspace import Workspace


def usual_lang(ws: Workspace) -> Language | None:
    try:
        return ws.settings.lang
    except UserError as error:
        print(one_line(f"rebut: {error} Going on without the settings."), file=sys.stderr)
        return None
