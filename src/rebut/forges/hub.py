"""The part of GitHub's API that Gitea has too."""

from typing import Any
from urllib.parse import quote

from rebut.core.pull import Check, Comment, Pull
from rebut.core.verdict import Verdict
from rebut.forges.address import Address
from rebut.forges.api import Api, ForgeError

_STATES = {"pass": "success", "block": "failure", "inconclusive": "error", "waiting": "pending"}
_OPINIONS = {"APPROVED": True, "CHANGES_REQUESTED": False, "REQUEST_CHANGES": False}


class Hub:
    def __init__(self, address: Address) -> None:
        self.address, self.number = address, address.number
        self.api = Api(address.site, f"/repos/{address.project}")

    def pull(self) -> Pull:
        data = self.api.get(f"pulls/{self.number}")
        # Gitea's base is the branch's tip, which after a merge holds the head too.
        base = (data.get("merged") and data.get("merge_base")) or data["base"]["sha"]
        texts = data["title"], data["body"] or ""
        return Pull(self.number, self.address.url, *texts, data["head"]["sha"], base, data["base"]["ref"])

    def checks(self, commit: str) -> list[Check]:
        statuses = self.api.pages(f"commits/{commit}/status", "statuses")
        return [Check(each["context"], each.get("state") or each["status"]) for each in statuses]

    def reviews(self) -> dict[str, bool]:
        latest = {}
        for review in self.api.pages(f"pulls/{self.number}/reviews"):
            if review["user"] and review["state"] in (*_OPINIONS, "DISMISSED"):
                latest[review["user"]["login"]] = None if review.get("dismissed") else _OPINIONS.get(review["state"])
        return {name: opinion for name, opinion in latest.items() if opinion is not None}

    def maintains(self, comment: Comment) -> bool:
        try:
            found = self.api.get(f"collaborators/{quote(comment.author, safe='')}/permission")
        except ForgeError as error:
            if error.status == 404:
                return False
            raise
        return found["permission"] in ("write", "admin", "owner")

    def comments(self) -> list[Comment]:
        return [comment_of(each) for each in self.api.pages(f"issues/{self.number}/comments")]

    def comment(self, body: str) -> None:
        self.api.send("POST", f"issues/{self.number}/comments", body=body)

    def edit(self, comment: Comment, body: str) -> None:
        self.api.send("PATCH", f"issues/comments/{comment.id}", body=body)

    def set_status(self, commit: str, name: str, verdict: Verdict, text: str) -> None:
        fields = {"state": _STATES[verdict], "context": name, "description": text, "target_url": self.address.url}
        self.api.send("POST", f"statuses/{commit}", **fields)


def comment_of(data: dict[str, Any]) -> Comment:
    user = data["user"] or {}
    return Comment(str(data["id"]), user.get("login", ""), data["body"] or "", user.get("type") == "Bot")
