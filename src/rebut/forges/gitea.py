"""Gitea. It lists comments by review, and shows those on one line as a thread."""

from typing import Any

from rebut.core.pull import Pull, Spot, Thread
from rebut.forges.forge import last_line
from rebut.forges.hub import Hub, comment_of


class Gitea(Hub):
    suggests = False

    def me(self) -> str:
        return str(self.api.get("/user")["login"])

    def threads(self) -> list[Thread]:
        reviews = [each for each in self.api.pages(f"pulls/{self.number}/reviews") if each["state"] != "PENDING"]
        by_place: dict[object, list[dict[str, Any]]] = {}
        for review in reviews:
            if review["comments_count"]:
                for each in self.api.get(f"pulls/{self.number}/reviews/{review['id']}/comments"):
                    # A reply belongs to the review that began its thread.
                    place = review["id"], each["path"], each["position"], each["original_position"]
                    by_place.setdefault(place, []).append(each)
        threads = [_thread(sorted(said, key=lambda each: each["id"])) for said in by_place.values()]
        return sorted(threads, key=lambda thread: int(thread.id))

    def open_thread(self, pull: Pull, spot: Spot, body: str) -> None:
        place = {"new_position": spot.new} if spot.new else {"old_position": spot.old}
        comments = [{"path": spot.path, "body": body, **place}]
        self.api.send("POST", f"pulls/{self.number}/reviews", event="COMMENT", commit_id=pull.head, comments=comments)

    def edit_thread(self, thread: Thread, body: str) -> None:
        self.edit(thread.comments[0], body)

    def resolve(self, thread: Thread, resolved: bool) -> None:
        self.api.send("POST", f"pulls/comments/{thread.id}/{'resolve' if resolved else 'unresolve'}")


def _thread(said: list[dict[str, Any]]) -> Thread:
    first, comments = said[0], [comment_of(each) for each in said]
    line, quote = first["position"] or None, last_line(first["diff_hunk"])
    return Thread(str(first["id"]), first["path"], line, bool(first["resolver"]), comments, quote)
