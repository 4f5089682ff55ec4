"""What the demo's reviewer says at each stage. Its scripts are run, and judged, like any reviewer's."""

import difflib
from typing import Any

PAGE = "shop/page.html"
BROKEN, MENDED = '<button onclick="applyCode()">Apply</button>', '<button onclick="applyDiscount()">Apply</button>'

_CLICKS = """serve("python -m shop", 8000)
page = browse("/")
page.set_default_timeout(2500)
page.get_by_label("Discount code").fill("TEA10")
page.get_by_role("button", name="Apply").click()
expect(page.locator("#total")).to_have_text("$36.00", timeout=2500)
print("typed TEA10, clicked Apply → the total is $36.00")
"""
_POSTS = """from urllib.request import urlopen
shop = serve("python -m shop", 8000)
urlopen(f"{shop.url}/discount", b"TEA10")
assert b"$36.00" in urlopen(shop.url).read()
print("POST /discount TEA10 → $40.00 becomes $36.00")
"""
_LISTS = """from urllib.request import urlopen
page = urlopen(serve("python -m shop", 8000).url).read()
assert b"Teapot" in page and b"$40.00" in page
print("GET / → two items, $40.00")
"""
_NO_BROWSER = "needs a browser"

Replies = dict[str, dict[str, Any]]


def to_the_change(page: str, *, has_browser: bool) -> Replies:
    """`page` is the text of the broken one."""
    lines = page.splitlines(keepends=True)
    patch = difflib.unified_diff(lines, [line.replace(BROKEN, MENDED) for line in lines], f"a/{PAGE}", f"b/{PAGE}")
    clicks = {"language": "drive", "script": _CLICKS} if has_browser else {}
    finding = {
        "title": "The Apply button does nothing",
        "description": "It calls `applyCode`, but the function is named `applyDiscount`. No customer can use a code.",
        "severity": "P1",
        "confidence": 9,
        "file": PAGE,
        "quote": BROKEN,
    }
    claims = [
        {"kind": "promise", "text": "Apply lowers the total on the page"}
        | (clicks | {"finding": 1} if clicks else {"untried": _NO_BROWSER}),
        {"kind": "promise", "text": "The server takes a discount code", "language": "drive", "script": _POSTS},
        {"kind": "preserve", "text": "The page lists the cart", "language": "drive", "script": _LISTS},
    ]
    ruling = {
        "id": "F-001",
        "status": "confirmed",
        "reason": "Nothing on the page defines `applyCode`, so a click only throws.",
        "evidence": [{"file": PAGE, "quote": BROKEN}],
        "fix": "Call `applyDiscount()`.",
        "promise_fails": True,
    }
    proof = clicks | {"patch": "".join(patch)} if clicks else {}
    return {
        "review": {"findings": [finding | proof], "claims": claims, "verdict": "needs_changes"},
        "prove": {"proofs": [{"id": "F-001", "reason": _NO_BROWSER}], "complete": True},
        "verify": {"rulings": [ruling], "complete": True},
    }


def to_the_fix() -> Replies:
    """The verifier is asked only if there is no proof to run again."""
    evidence = [{"file": PAGE, "quote": MENDED}]
    ruling = {"id": "F-001", "status": "fixed", "reason": "The button calls the function.", "evidence": evidence}
    return {
        "review": {"findings": [], "claims": [], "verdict": "approve"},
        "prove": {"proofs": [{"id": "F-001", "reason": _NO_BROWSER}], "complete": True},
        "verify": {"rulings": [ruling], "complete": True},
    }
