"""Where settings and state live."""

import os
from pathlib import Path


def settings_file() -> Path:
    return _folder("user_config_path") / "config.toml"


def state_folder() -> Path:
    folder = _folder("user_data_path")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def cache_folder() -> Path:
    """All in it can be made again."""
    return _folder("user_cache_path") / "cache"


def _folder(kind: str) -> Path:
    if home := os.environ.get("REBUT_HOME"):
        return Path(home).expanduser().resolve()
    import platformdirs

    return Path(getattr(platformdirs, kind)("rebut", appauthor=False))
