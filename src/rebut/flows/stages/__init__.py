"""The stages of a review, which `flows/review.py` calls in order."""
