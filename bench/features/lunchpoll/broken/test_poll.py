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

    def test_shares(self):
        self.assertEqual(poll.shares({"Pizza": 2, "Salad": 1}), {"Pizza": 67, "Salad": 33})

    def test_shares_before_the_first_vote(self):
        self.assertEqual(poll.shares({"Pizza": 0, "Salad": 0}), {"Pizza": 0, "Salad": 0})

    def test_bars_follow_the_shares(self):
        html = views.page({"Pizza": 3, "Salad": 1})
        self.assertRegex(html, r'Pizza.*class="fill"[^>]*75%.*Salad.*class="fill"[^>]*25%')
