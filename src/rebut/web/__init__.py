"""The local page, and a review as one HTML file."""
