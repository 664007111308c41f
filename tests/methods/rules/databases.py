"""Real databases. A server has a temporary folder for its data and its socket, and no port."""

import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pg8000.dbapi
import pymysql

from tests.installed import program

_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION", date: "DATE"}
_TYPES |= {Decimal: "NUMERIC(9, 2)", str: "TEXT"}
_USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # Servers refuse root.


def cells(frame):
    """Rows of plain Python values, with None for a gap."""
    plain = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [[v.item() if isinstance(v, np.generic) else v for v in row] for row in plain]


class Database(ExitStack):
    quote, placeholder = '"', "?"

    def __enter__(self):
        with ExitStack() as unless_started:
            unless_started.push(self)
            connection = self.connect()
            self.callback(connection.close)
            self.cursor = connection.cursor()
            unless_started.pop_all()
        return self

    def load(self, frame):
        """As the table t, where a column has the type of its cells, and `n` counts the rows."""
        rows, columns = cells(frame), ["n INTEGER"]
        for j, name in enumerate(frame):
            kind = next((type(row[j]) for row in rows if row[j] is not None), str)
            columns.append(
                f"{self.quote}{name.replace(self.quote, 2 * self.quote)}{self.quote} {_TYPES[kind]}"
            )
        self.cursor.execute("DROP TABLE IF EXISTS t")
        self.cursor.execute(f"CREATE TABLE t ({', '.join(columns)})")
        line = f"({', '.join([self.placeholder] * len(columns))})"
        values = [self.stored(cell) for n, row in enumerate(rows) for cell in (n, *row)]
        self.cursor.execute(f"INSERT INTO t VALUES {', '.join([line] * len(rows))}", values)

    def select(self, sql, where="1 = 1"):
        self.cursor.execute(f"SELECT {sql} FROM t WHERE {where} ORDER BY n")
        return [float(v) if isinstance(v, Decimal) else v for (v,) in self.cursor.fetchall()]

    def labels(self, sql, frame):
        self.load(frame)
        return self.select(sql)

    def stored(self, cell):
        return cell

    def serve(self, setup, command, connect, stop=signal.SIGTERM):
        """Each of the three is a function of the server's folder."""
        folder = Path(tempfile.mkdtemp())
        self.callback(shutil.rmtree, folder)
        if _USER:
            shutil.chown(folder, _USER)
        options = {"cwd": folder, "user": _USER, "stderr": subprocess.STDOUT}
        with (folder / "log").open("w") as log:
            subprocess.run(setup(folder), check=True, stdout=log, timeout=300, **options)
            server = self.enter_context(subprocess.Popen(command(folder), stdout=log, **options))
        self.callback(server.send_signal, stop)
        deadline = time.monotonic() + 120
        while server.poll() is None and time.monotonic() < deadline:
            try:
                return connect(folder)
            except self.Error:
                time.sleep(0.2)
        raise AssertionError((folder / "log").read_text())


class SQLite(Database):
    dialect, Error = "sqlite", sqlite3.Error

    def connect(self):
        return sqlite3.connect(":memory:")

    def stored(self, cell):
        return str(cell) if isinstance(cell, date | Decimal) else cell


class DuckDB(Database):
    dialect, Error = "duckdb", duckdb.Error

    def connect(self):
        return duckdb.connect(config={"threads": 1})


class PostgreSQL(Database):
    dialect, Error, placeholder = "postgres", pg8000.dbapi.Error, "%s"

    def connect(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        initdb, postgres = program("initdb", debian), program("postgres", debian)
        connection = self.serve(
            lambda folder: [
                initdb,
                "-D",
                folder / "data",
                "-U",
                "test",
                "-E",
                "UTF8",
                "-N",
                "--locale=C.UTF-8",
            ],
            lambda folder: [
                postgres,
                "-D",
                folder / "data",
                "-k",
                folder,
                "-h",
                "",
                "-p",
                "1",
                "-F",
            ],
            lambda folder: pg8000.dbapi.connect(
                "test", database="postgres", unix_sock=f"{folder}/.s.PGSQL.1"
            ),
            signal.SIGINT,
        )
        connection.autocommit = True
        return connection


class MariaDB(Database):
    dialect, Error, quote, placeholder = "mysql", pymysql.Error, "`", "%s"

    def connect(self):
        install, server = program("mariadb-install-db"), program("mariadbd", ["/usr/sbin"])

        def flags(folder):
            return [
                "--no-defaults",
                f"--datadir={folder}/data",
                f"--tmpdir={folder}",
                "--innodb-log-file-size=4M",
            ]

        connection = self.serve(
            lambda folder: [
                install,
                *flags(folder),
                "--auth-root-authentication-method=normal",
                "--force",
            ],
            lambda folder: [
                server,
                *flags(folder),
                f"--socket={folder}/socket",
                "--skip-networking",
            ],
            lambda folder: pymysql.connect(user="root", unix_socket=f"{folder}/socket"),
        )
        connection.query("CREATE DATABASE rules CHARACTER SET utf8mb4")  # which ignores letter case
        connection.select_db("rules")
        return connection

    def stored(self, cell):
        """It has no infinity."""
        return None if isinstance(cell, float) and np.isinf(cell) else cell
