import json
from pathlib import Path

OPTIONS = ("Noodles", "Pizza", "Salad", "Tacos")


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
