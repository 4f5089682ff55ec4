"""The tables. A released migration is never edited: append the next one."""

_REASONS = {
    "secret-file": "secret file",
    "lock-file": "lock file",
    "generated": "generated",
    "not-followed": "symbolic link, never followed",
    "excluded": "excluded by policy",
    "binary": "binary",
    "nul-in-source": "source with NUL bytes; save it as UTF-8",
    "nul-in-text": "was text, and now has NUL bytes; save it as UTF-8",
    "submodule-moved": "submodule pointer; the commits behind it are not covered",
    "submodule-edited": "edits inside this submodule are not covered; review and commit them there",
    "too-large": "larger than 5 MB",
}
_RENAMED = {'"trail": {': '"history": {', '"marks": [': '"fingerprint": ['}
_RENAMED_IN_ROUNDS = {
    '"cover": ': '"approval": ',
    '"spoiled": [': '"invalid_replies": [',
    '"approvals": {': '"votes": {',
}
_CODED = {
    f'"{key}": "{words}"': f'"{key}": {{"id": "coverage.{code}", "args": {{}}}}'
    for code, words in _REASONS.items()
    for key in ("reason", "what")
}


def _replacing(table: str, pairs: dict[str, str]) -> list[str]:
    """In the JSON of its records. Inside a string the quotes are escaped, so only real keys match."""
    return [
        f"UPDATE {table} SET data = replace(data, '{old}', '{new}') WHERE instr(data, '{old}')"
        for old, new in pairs.items()
    ]


MIGRATIONS: list[tuple[str, ...]] = [
    (
        "CREATE TABLE pins (project TEXT PRIMARY KEY, commit_id TEXT NOT NULL)",
        """CREATE TABLE consents (
            project TEXT NOT NULL, provider TEXT NOT NULL, destination TEXT NOT NULL, purpose TEXT NOT NULL,
            task TEXT NOT NULL, conversation TEXT NOT NULL, run TEXT NOT NULL,
            PRIMARY KEY (project, provider, purpose, task, conversation, run))""",
        """CREATE TABLE requests (
            project TEXT NOT NULL, id TEXT NOT NULL, provider TEXT NOT NULL, stage TEXT NOT NULL, role TEXT NOT NULL,
            body TEXT NOT NULL, awaited_by TEXT, PRIMARY KEY (project, id))""",
        """CREATE TABLE attempts (
            id INTEGER PRIMARY KEY, project TEXT NOT NULL, request TEXT NOT NULL, started REAL NOT NULL,
            outcome TEXT NOT NULL, detail TEXT, reply TEXT, replay INTEGER NOT NULL DEFAULT 0,
            input_tokens INTEGER, output_tokens INTEGER, seconds REAL, cost REAL)""",
        "CREATE INDEX attempts_by_time ON attempts (started)",
        "CREATE TABLE resting_keys (hash TEXT PRIMARY KEY, until REAL NOT NULL)",
        "CREATE INDEX attempts_by_request ON attempts (project, request)",
        """CREATE TABLE rounds (
            project TEXT NOT NULL, id TEXT NOT NULL, thread TEXT NOT NULL, review TEXT NOT NULL, head TEXT NOT NULL,
            touched INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (project, id))""",
        "CREATE INDEX rounds_by_thread ON rounds (project, thread, touched)",
        "CREATE INDEX halted_rounds ON rounds (project) WHERE json_extract(data, '$.halted')",
        "CREATE TABLE waivers (project TEXT NOT NULL, data TEXT NOT NULL)",
        """CREATE TABLE findings (
            project TEXT NOT NULL, number INTEGER NOT NULL, scope TEXT NOT NULL, severity TEXT NOT NULL,
            data TEXT NOT NULL, PRIMARY KEY (project, number))""",
        "CREATE TABLE runs (project TEXT NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (project, id))",
        """CREATE TABLE covers (
            project TEXT NOT NULL, id TEXT NOT NULL, policy TEXT NOT NULL, data TEXT NOT NULL, contents TEXT NOT NULL,
            PRIMARY KEY (project, id))""",
    ),
    (
        "ALTER TABLE rounds ADD COLUMN saved REAL",
        "ALTER TABLE runs ADD COLUMN saved REAL",
        "UPDATE rounds SET saved = strftime('%s')",
        "UPDATE runs SET saved = strftime('%s')",
    ),
    (
        "ALTER TABLE covers RENAME TO approvals",
        *_replacing("findings", _RENAMED),
        *_replacing("rounds", _RENAMED | _RENAMED_IN_ROUNDS | _CODED),
        *_replacing("waivers", _CODED),
    ),
    (
        """CREATE TABLE scripts (
            project TEXT NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL, saved REAL, PRIMARY KEY (project, id))""",
    ),
]
