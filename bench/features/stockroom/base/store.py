import sqlite3

SCHEMA = """CREATE TABLE IF NOT EXISTS stock (
    sku TEXT NOT NULL, location TEXT NOT NULL, quantity INTEGER NOT NULL, PRIMARY KEY (sku, location)
)"""
ADD = """INSERT INTO stock VALUES (?, ?, ?)
    ON CONFLICT (sku, location) DO UPDATE SET quantity = quantity + excluded.quantity"""


def connect(path):
    db = sqlite3.connect(path)
    db.execute(SCHEMA)
    return db


def levels(db, sku):
    return dict(db.execute("SELECT location, quantity FROM stock WHERE sku = ? ORDER BY location", (sku,)))


def deliver(db, sku, location, quantity):
    db.execute(ADD, (sku, location, quantity))
    db.commit()
