import io
import tempfile
import unittest
from pathlib import Path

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
