import contextlib
import io
import tempfile
import unittest
import zipfile
from pathlib import Path

import packup


class PackTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("notes.txt", "run.log", ".settings", "build/out/app.bin", "src/app.py"):
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(name)

    def packed(self, *options):
        with contextlib.redirect_stdout(io.StringIO()):
            self.assertEqual(packup.main([str(self.root), str(self.root / "all.zip"), *options]), 0)
        with zipfile.ZipFile(self.root / "all.zip") as archive:
            return archive.namelist()

    def test_packs_the_tree(self):
        self.assertEqual(self.packed(), ["notes.txt", "run.log", "build/out/app.bin", "src/app.py"])

    def test_hidden_files_on_request(self):
        self.assertIn(".settings", self.packed("--hidden"))

    def test_the_archive_is_not_packed_into_itself(self):
        self.packed()
        self.assertNotIn("all.zip", self.packed())
