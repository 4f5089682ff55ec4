import io
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import logsift


class SiftTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.log = self.folder / "app.log"
        self.log.write_text("d t INFO started\nd t ERROR failed\n")

    def test_level_keeps_higher_levels(self):
        out = io.StringIO()
        logsift.sift(["d t INFO a", "d t ERROR b", "junk"], out, level="WARN")
        self.assertEqual(out.getvalue(), "d t ERROR b\n")

    def test_grep_into_a_file(self):
        logsift.main([str(self.log), "--grep", "START", "--output", str(self.folder / "out")])
        self.assertEqual((self.folder / "out").read_text(), "d t INFO started\n")

    def follow(self, *writes):
        writes = list(writes)

        def sleep(_):
            if not writes:
                raise KeyboardInterrupt
            mode, text = writes.pop(0)
            with self.log.open(mode) as file:
                file.write(text)

        with mock.patch("time.sleep", sleep):
            logsift.main([str(self.log), "--follow", "--level", "WARN", "--output", str(self.folder / "out")])
        return (self.folder / "out").read_text().splitlines()

    def test_follow_passes_on_new_complete_lines(self):
        lines = self.follow(("a", "d t INFO fine\nd t WARN sl"), ("a", "ow\n"))
        self.assertEqual(lines, ["d t ERROR failed", "d t WARN slow"])

    def test_follow_starts_over_after_truncation(self):
        self.assertEqual(self.follow(("w", "d t WARN new\n")), ["d t ERROR failed", "d t WARN new"])
