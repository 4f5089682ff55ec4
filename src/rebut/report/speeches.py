"""Print a speech piece by piece."""

from rebut.messages import Message
from rebut.report.text import Printer


class SpeechPrinter:
    """The pieces of a line are made harmless, and wrapped, together."""

    def __init__(self, printer: Printer) -> None:
        self.printer, self._line, self._printed = printer, "", ""

    def more(self, text: str) -> None:
        *ended, self._line = (self._line + text).replace("\r\n", "\n").split("\n")
        for line in ended:
            self._print(line, ended=True)
        self._print(self._line, ended=False)

    def end(self, *, whole: bool) -> None:
        self._print(self._line, ended=True)
        self._line = ""
        if not whole:
            self.printer.sentence(Message("advice.broken-off"), "bold yellow", 2)
        self.printer.console.file.flush()

    def _print(self, line: str, *, ended: bool) -> None:
        console = self.printer.console
        with console.capture() as capture:
            self.printer.prose(line)
        rows = capture.get() if ended else capture.get().rstrip()
        # Only where a longer line wraps otherwise is it begun anew.
        console.file.write(rows[len(self._printed) :] if rows.startswith(self._printed) else f"\n{rows}")
        console.file.flush()
        self._printed = "" if ended else rows
