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

    def test_exclude_by_wildcard(self):
        self.assertEqual(self.packed("--exclude", "*.log"), ["notes.txt", "build/out/app.bin", "src/app.py"])

    def test_exclude_a_folder_with_all_it_holds(self):
        self.assertEqual(self.packed("--exclude", "build/", "--exclude", "*.log"), ["notes.txt", "src/app.py"])

    def test_exclude_refuses_paths(self):
        with self.assertRaises(SystemExit), contextlib.redirect_stderr(io.StringIO()):
            self.packed("--exclude", "src/app.py")
