"""C and C++, built with CMake or make."""

import re

from rebut.languages.c import manifests, suites
from rebut.languages.c.analysis import ANALYSIS
from rebut.languages.c.checks import checks
from rebut.languages.c.disabling import DISABLING
from rebut.languages.c.outputs import printed_cases
from rebut.languages.c.packages import PACKAGES
from rebut.languages.c.scripts import SCRIPTS
from rebut.languages.c.tools import tools
from rebut.languages.language import Language

LANGUAGE = Language(
    "C",
    manifest="|".join(map(re.escape, manifests.NAMES)),
    is_manifest=manifests.is_manifest,
    settings=r".*\.(cmake|(cmake|h|hpp|c)\.in|hxx|inl|ipp|tpp)|CMakePresets\.json|configure\.ac|[._]clang-format",
    needs=manifests.needs,
    test_files=manifests.TEST_FILES,
    tools=tools,
    packages=PACKAGES,
    build=suites.build,
    suites=suites.suites,
    read_output=lambda tree, output: printed_cases(output),
    checks=checks,
    scripts=SCRIPTS,
    disabling=DISABLING,
    analysis=ANALYSIS,
)
