"""Grows a store by copying its sessions."""

import contextlib
import sqlite3
from pathlib import Path


def multiply(database: Path, factor: int) -> None:
    """Gives each session `factor - 1` copies with ids of their own.

    This knows little of the format, so that it works for any version's store: `sessions` has a `key` and an `id`,
    and a table with rows of a session holds that key in its column `session`.
    """
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("PRAGMA synchronous = OFF")
        with connection:
            plan_copies(connection, factor)
            for (table,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
                copy_rows(connection, table)
        connection.execute("PRAGMA journal_mode = WAL")


def plan_copies(connection: sqlite3.Connection, factor: int) -> None:
    """A session's copies share its times, so they get neighbouring keys, as sessions of one moment do."""
    originals = connection.execute("SELECT key, id FROM sessions ORDER BY key").fetchall()
    copies = [(key, name, f"{name[:-6]}{number:06}") for key, name in originals for number in range(1, factor)]
    connection.execute("CREATE TEMP TABLE copies (new_key INTEGER PRIMARY KEY, old_key, old_id, new_id)")
    connection.executemany(
        "INSERT INTO copies VALUES (?, ?, ?, ?)",
        ((key, *copy) for key, copy in enumerate(copies, start=originals[-1][0] + 1)),
    )


def copy_rows(connection: sqlite3.Connection, table: str) -> None:
    owner = "key" if table == "sessions" else "session"
    columns = dict(connection.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
    if owner not in columns:
        return

    def copied(column: str) -> str:
        if column == owner:
            return "new_key"
        return f'replace("{column}", old_id, new_id)' if columns[column] == "TEXT" else f'"{column}"'

    connection.execute(f'CREATE TEMP TABLE originals AS SELECT * FROM "{table}"')
    connection.execute(f"CREATE INDEX temp.by_owner ON originals ({owner})")
    values = ", ".join(map(copied, columns))
    connection.execute(f'INSERT INTO "{table}" SELECT {values} FROM copies CROSS JOIN originals ON {owner} = old_key')
    connection.execute("DROP TABLE originals")
