import argparse
import sys
import zipfile
from pathlib import Path

from tree import walk


def name_pattern(text):
    pattern = text.rstrip("/")
    if not pattern or "/" in pattern:
        raise argparse.ArgumentTypeError(f"expected a name such as '*.log' or 'build', not {text!r}")
    return pattern


def parse(argv):
    parser = argparse.ArgumentParser(description="Pack a folder into a zip file.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--hidden", action="store_true", help="also pack names that start with a dot")
    parser.add_argument("--dry-run", action="store_true", help="list the files and write nothing")
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        type=name_pattern,
        metavar="PATTERN",
        help="leave out files and folders with a matching name (repeatable)",
    )
    args = parser.parse_args(argv)
    if not args.folder.is_dir():
        parser.error(f"not a folder: {args.folder}")
    return args


def pack(args):
    found = walk(args.folder, args.hidden, args.exclude)
    target = args.archive.resolve()
    files = {path.relative_to(args.folder).as_posix(): path for path in found if path.resolve() != target}
    if args.dry_run:
        for name in files:
            print(name)
        return
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in files.items():
            archive.write(path, name)
    print(f"Packed {len(files)} file(s) into {args.archive}")


def main(argv=None):
    try:
        pack(parse(argv))
    except OSError as error:
        print(f"packup: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
