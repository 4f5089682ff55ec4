from pathlib import Path


def walk(folder, hidden=False):
    """Yield the files under a folder, in a stable order."""
    files, folders = [], []
    for entry in sorted(Path(folder).iterdir()):
        if entry.name.startswith(".") and not hidden:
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
