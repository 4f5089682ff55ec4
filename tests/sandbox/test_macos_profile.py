"""Only the text of the profile: no test here runs on macOS."""

import re

from rebut.languages.tools import Tools
from rebut.sandbox.isolation import Folders
from rebut.sandbox.unmounted import SandboxExec


def test_python_can_read_the_table_of_media_types_and_nothing_beside_it(tmp_path):
    folders = Folders(place=tmp_path / "project", copy=tmp_path / "copy", own=tmp_path / "own", tmp=tmp_path / "tmp")
    readable = re.findall(r'\(subpath "([^"]+)"\)', SandboxExec().enclose(folders, Tools())[-1])
    assert "/private/etc/apache2/mime.types" in readable
    assert not {"/private", "/private/etc", "/private/etc/apache2"} & set(readable)
