from fnmatch import fnmatchcase
from pathlib import Path


def walk(folder, hidden=False, exclude=()):
    """Yield the files under a folder, in a stable order, skipping names that match a pattern in `exclude`."""
    files, folders = [], []
    for entry in sorted(Path(folder).iterdir()):
        if entry.name.startswith(".") and not hidden:
            continue
        if any(fnmatchcase(entry.name, pattern) for pattern in exclude):
            continue
        if entry.is_symlink():
            continue
        if entry.is_dir():
            folders.append(entry)
        elif entry.is_file():
            files.append(entry)

    yield from files
    for child in folders:
        yield from walk(child, hidden)
