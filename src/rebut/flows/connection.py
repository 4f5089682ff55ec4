"""Consent that lasts as long as one agent's connection."""

import os
import re
from pathlib import Path

import psutil

from rebut.config.provider import Provider
from rebut.flows.workspace import Workspace
from rebut.models.consent import Permit


class Connection:
    """Its consent is in the ledger, where `revoke` ends it, under an id that no other process will ever have."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, f"connection-{os.getpid()}-{os.urandom(8).hex()}"
        self.granted = False

    def allow(self, provider: Provider) -> None:
        """For a person's own answer, to a question that named this destination."""
        with Workspace(self.folder) as ws:
            self.granted = True
            Permit(ws.consents, run=self.id).grant(provider)
            for given in ws.consents.given():
                # What a killed server left allows nothing, but would pile up.
                if (left := re.match(r"connection-(\d+)-", given.run)) and not psutil.pid_exists(int(left[1])):
                    ws.consents.revoke(run=given.run)

    def close(self) -> None:
        if self.granted:
            with Workspace(self.folder) as ws:
                ws.consents.revoke(run=self.id)
