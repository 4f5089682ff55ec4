import sqlite3
from contextlib import closing

SCHEMA = """CREATE TABLE IF NOT EXISTS stock (
    sku TEXT NOT NULL, location TEXT NOT NULL, quantity INTEGER NOT NULL, PRIMARY KEY (sku, location)
)"""
ADD = """INSERT INTO stock VALUES (?, ?, ?)
    ON CONFLICT (sku, location) DO UPDATE SET quantity = quantity + excluded.quantity"""
TAKE = "UPDATE stock SET quantity = quantity - ? WHERE sku = ? AND location = ? AND quantity >= ?"


class Shortage(Exception):
    """A location holds less than was asked for."""


def connect(path):
    db = sqlite3.connect(path)
    db.execute(SCHEMA)
    return db


def levels(db, sku):
    return dict(db.execute("SELECT location, quantity FROM stock WHERE sku = ? ORDER BY location", (sku,)))


def deliver(db, sku, location, quantity):
    db.execute(ADD, (sku, location, quantity))
    db.commit()


def transfer(db, sku, source, target, quantity):
    with db, closing(db.cursor()) as cursor:
        cursor.execute(TAKE, (quantity, sku, source, quantity))
        if cursor.rowcount == 0:
            raise Shortage(f"not enough {sku} at {source}")
        cursor.execute(ADD, (sku, target, quantity))
