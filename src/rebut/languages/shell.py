from rebut.languages import drive
from rebut.languages.language import Language, Script
from rebut.languages.python.tools import as_test

LANGUAGE = Language("Shell", scripts=[Script("shell", ".sh", "bash", as_test=as_test('"bash"')), drive.SCRIPT])
