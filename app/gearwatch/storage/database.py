"""Connections and transactions, on SQLite or PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import portalocker
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from gearwatch.core.errors import InvalidInputError, UnavailableError

LOCK_TIMEOUT_S = 30
FLEET_LOCK_ID = 0x6765_6172  # "gear"
SQLITE_PRAGMAS = (
    "page_size=8192",
    "journal_mode=WAL",
    "synchronous=FULL",  # NORMAL can lose acknowledged commits in a power cut
    "foreign_keys=ON",
    "journal_size_limit=67108864",
)


class Database:
    """Reads see each statement's own moment. A write is one transaction, durable when its block ends."""

    def __init__(self, url: str) -> None:
        self.url = _supported_url(url)
        self.sqlite_file = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        self._lock_file = _create_files(self.sqlite_file) if self.sqlite_file else None
        self.engine = _create_engine(self.url)
        driver = self.engine.dialect.loaded_dbapi  # whose own errors come from statements on its cursor
        self._outages = (exc.OperationalError, exc.InterfaceError, driver.OperationalError, driver.InterfaceError)
        self._writing_thread = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except self._outages as error:
            cause = error.orig if isinstance(error, exc.DBAPIError) else error
            raise UnavailableError(f"the database is unavailable: {str(cause).splitlines()[0]}") from error
        except exc.TimeoutError as error:
            raise UnavailableError("the database is busy") from error

    @contextmanager
    def write(self, *, fleet_wide: bool = False) -> Iterator[Connection]:
        """`fleet_wide` transactions run one at a time. Those that touch several gearboxes need it, not to deadlock."""
        with self._turn_to_write(), self.read() as connection, connection.begin():
            connection.connection.cursor().execute("BEGIN IMMEDIATE" if self.sqlite_file else "BEGIN")
            if fleet_wide and not self.sqlite_file:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({FLEET_LOCK_ID})")
            yield connection

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """On SQLite, writers queue on a lock that outlasts the commit and its checkpoint.

        Before SQLite 3.51.3, a checkpoint that races another connection's write can corrupt the file.
        """
        if self._lock_file is None:
            yield
            return
        with self._writing_thread:
            portalocker.lock(self._lock_file, portalocker.LockFlags.EXCLUSIVE)
            try:
                yield
            finally:
                portalocker.unlock(self._lock_file)

    @contextmanager
    def frozen(self) -> Iterator[Connection]:
        """Reads that all see one moment, while writers carry on."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN" if self.sqlite_file else "BEGIN ISOLATION LEVEL REPEATABLE READ")
            yield connection

    def size_bytes(self) -> int:
        query = (
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            if self.sqlite_file
            else "SELECT pg_database_size(current_database())"
        )
        with self.read() as connection:
            return int(connection.exec_driver_sql(query).scalar_one())

    def close(self) -> None:
        self.engine.dispose()
        if self._lock_file:
            self._lock_file.close()


def _supported_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise InvalidInputError("the database URL is malformed; write postgresql://USER:PASSWORD@HOST/NAME") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InvalidInputError("the database URL must name PostgreSQL or an SQLite file")


def _create_files(path: Path) -> BinaryIO:
    """Return the open lock file. The database holds webhook secrets, so only its owner may read it."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        return path.with_name(f"{path.name}.lock").open("ab")
    except OSError as error:
        raise UnavailableError(f"cannot create the database at {path}: {error.strerror}") from error


def _create_engine(url: URL) -> Engine:
    """The driver never opens a transaction by itself: `Database` does."""
    is_sqlite = url.get_backend_name() == "sqlite"
    engine = create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        pool_size=8,
        max_overflow=12,
        pool_timeout=10,
        pool_use_lifo=True,
        pool_pre_ping=not is_sqlite,
        connect_args={"timeout": LOCK_TIMEOUT_S} if is_sqlite else {"connect_timeout": 5},
    )
    if is_sqlite:
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
