"""Print how many events a second SQLite stores, with a synced write-ahead log and an index on each end.

Standard input has a source, a target and a time on each line, separated by tabs. The first lines are loaded before the
clock starts. Python's sqlite3 module calls the C library. BenchmarkEventStream in package query runs this script.
"""

import argparse
import sqlite3
import sys
import time

INSERT = "INSERT INTO events VALUES (?, ?, 'view', 1, ?)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    parser.add_argument("loaded", type=int, help="how many events to load first")
    parser.add_argument("batch", type=int, help="events in a transaction")
    options = parser.parse_args()
    events = [(source, target, int(when)) for source, target, when in (line.split("\t") for line in sys.stdin)]
    db = sqlite3.connect(options.database, isolation_level=None)
    db.executescript("""PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        CREATE TABLE events (source TEXT, target TEXT, type TEXT, weight REAL, time INTEGER); BEGIN""")
    db.executemany(INSERT, events[: options.loaded])
    db.executescript("""CREATE INDEX by_source ON events (source); CREATE INDEX by_target ON events (target);
        PRAGMA wal_checkpoint(TRUNCATE)""")
    began = time.perf_counter()
    for first in range(options.loaded, len(events), options.batch):
        db.execute("BEGIN")
        db.executemany(INSERT, events[first : first + options.batch])
        db.execute("COMMIT")
    db.close()
    print((len(events) - options.loaded) / (time.perf_counter() - began))


if __name__ == "__main__":
    main()
