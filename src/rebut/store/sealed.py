"""A state folder as one encrypted file, for keeping it where others can read and write."""

import hashlib
import io
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE = 12


def seal(folder: Path, key: str, name: str) -> bytes:
    """It opens only under the same `name`, so one pull request's store cannot pass for another's."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(shutil.make_archive(str(Path(scratch, "store")), "zip", folder)).read_bytes()
    nonce = os.urandom(_NONCE)
    return nonce + _cipher(key).encrypt(nonce, data, name.encode())


def unseal(sealed: bytes, folder: Path, key: str, name: str) -> bool:
    """False, with nothing written, unless a holder of the key made it."""
    try:
        data = _cipher(key).decrypt(sealed[:_NONCE], sealed[_NONCE:], name.encode())
    except (InvalidTag, ValueError):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.extractall(folder)
    return True


def _cipher(key: str) -> AESGCM:
    return AESGCM(hashlib.sha256(key.encode()).digest())
