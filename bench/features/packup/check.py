import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

KEPT = ["notes.txt", "web/index.js", "web/lib/util.js"]
LEFT_OUT = ["run.log", "web/debug.log", "web/lib/old.log", "web/node_modules/pad/index.js"]

with tempfile.TemporaryDirectory() as folder:
    for name in KEPT + LEFT_OUT:
        path = Path(folder, "site", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    command = [sys.executable, "packup.py", f"{folder}/site", f"{folder}/site.zip"]
    subprocess.run(command + ["--exclude", "*.log", "--exclude", "node_modules"], cwd=sys.argv[1], check=True)
    with zipfile.ZipFile(f"{folder}/site.zip") as archive:
        assert sorted(archive.namelist()) == KEPT, f"the archive holds {archive.namelist()}"
print("ok")
