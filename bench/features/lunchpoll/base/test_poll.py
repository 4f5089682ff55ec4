import tempfile
import unittest

import poll
import views


class PollTest(unittest.TestCase):
    def test_votes_are_saved(self):
        with tempfile.TemporaryDirectory() as folder:
            poll.Poll(f"{folder}/votes.json").vote("Pizza")
            self.assertEqual(poll.Poll(f"{folder}/votes.json").counts()["Pizza"], 1)

    def test_unknown_option_is_refused(self):
        with self.assertRaises(ValueError):
            poll.Poll("unused.json").vote("Soup")

    def test_page_shows_counts(self):
        html = views.page({"Pizza": 3, "Salad": 1})
        self.assertIn("3 votes", html)
        self.assertIn("Votes so far: 4", html)
