"""Claims and screenshots, put on a stored review in place of the runs that would make them."""

import struct
import zlib
from dataclasses import replace

from rebut.core.claim import Claim
from rebut.core.proof import Proof
from rebut.core.run import Picture, Run
from rebut.project.workspace import Workspace


def png(shade, width=8, height=5):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header, rows = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), (b"\0" + bytes([shade]) * width) * height
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def add_pictures(folder, text="The page saves the limit", images=None):
    """The last report gets a promise, and each finding a proof, with a screenshot of base and one of head."""
    with Workspace(folder) as ws:
        before, after = (Picture("../settings", ws.pictures.add(data)) for data in images or (png(0), png(200)))
        fails = Run("failed", 1, f"{before.mention}\nconsole error: save is not defined\n", pictures=[before])
        passes = Run("passed", 0, f"Save → {text}\n{after.mention}\n", pictures=[after])
        current = ws.reviews.last_round()
        proof = Proof("reproduced", "it fails", current.head, "main", "python", "save()", head=fails, base=passes)
        current.report.claims = [Claim("C1", "promise", text, "main", "shown", "", "python", text, fails, passes)]
        current.report.findings = [replace(finding, proof=proof) for finding in current.report.findings]
        ws.reviews.save_round(current)
        return current.report, [ws.pictures.path(each.id) for each in (before, after)]
