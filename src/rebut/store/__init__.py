"""What rebut remembers, in SQLite."""
