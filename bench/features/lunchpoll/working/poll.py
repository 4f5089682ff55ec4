import json
from pathlib import Path

OPTIONS = ("Noodles", "Pizza", "Salad", "Tacos")


def shares(counts):
    """Each option's share of all votes, rounded to a whole percentage."""
    total = sum(counts.values())
    return {option: round(100 * count / total) if total else 0 for option, count in counts.items()}


class Poll:
    def __init__(self, path):
        self.path = Path(path)

    def counts(self):
        saved = json.loads(self.path.read_text()) if self.path.exists() else {}
        return {option: saved.get(option, 0) for option in OPTIONS}

    def vote(self, option):
        if option not in OPTIONS:
            raise ValueError(f"unknown option: {option}")
        counts = self.counts()
        counts[option] += 1
        self.path.write_text(json.dumps(counts))
