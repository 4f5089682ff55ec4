import argparse
import contextlib
import os
import signal
import sys

import sources

LEVELS = ("DEBUG", "INFO", "WARN", "ERROR")


def matches(line, level=None, text=""):
    if level:
        fields = line.split()
        if len(fields) < 3 or fields[2] not in LEVELS[LEVELS.index(level) :]:
            return False
    return text.lower() in line.lower()


def sift(lines, out, level=None, text=""):
    for line in lines:
        if matches(line, level, text):
            print(line, file=out, flush=True)


def open_output(path):
    return open(path, "w", encoding="utf-8") if path else contextlib.nullcontext(sys.stdout)


def main(argv=None):
    parser = argparse.ArgumentParser(description="Pick lines out of a log.")
    parser.add_argument("log")
    parser.add_argument("--level", type=str.upper, choices=LEVELS, help="lowest level to keep")
    parser.add_argument("--grep", default="", metavar="TEXT", help="keep lines that contain this text")
    parser.add_argument("--output", metavar="FILE", help="write here instead of standard output")
    parser.add_argument("--follow", action="store_true", help="keep watching for new lines until Ctrl-C")
    args = parser.parse_args(argv)
    if not os.path.isfile(args.log):
        parser.error(f"no such file: {args.log}")
    if args.output and os.path.exists(args.output) and os.path.samefile(args.log, args.output):
        parser.error("the output must not be the log itself")
    source = sources.follow if args.follow else sources.read
    try:
        with open_output(args.output) as out:
            sift(source(args.log), out, args.level, args.grep)
    except KeyboardInterrupt:
        return 0 if args.follow else 130
    except OSError as error:
        print(f"logsift: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main())
