"""A backup is an SQLite file that holds one moment of the whole database, whichever kind that is."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from shutil import copyfile

from sqlalchemy import exc, inspect

from gearwatch.core.errors import ConflictError, InvalidInputError
from gearwatch.services.settings import sqlite_url
from gearwatch.storage.copy import copy_database
from gearwatch.storage.database import Database
from gearwatch.storage.migrate import migrate, open_database


def back_up(database: Database, file: Path, *, on_rows: Callable[[int], object]) -> None:
    """Safe while serving. The file appears only once it is whole."""
    if file.exists():
        raise ConflictError(f"{file} exists already, and a backup never overwrites")
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".gearwatch-") as scratch:
        partial = Path(scratch) / file.name
        with open_database(sqlite_url(partial)) as target:
            copy_database(database, target, on_rows=on_rows)
        partial.rename(file)


def restore(database: Database, file: Path, *, on_rows: Callable[[int], object]) -> None:
    """Fill an empty database from a backup. A scratch copy is migrated, so the backup itself is never changed."""
    with tempfile.TemporaryDirectory(prefix="gearwatch-") as scratch:
        source = Database(sqlite_url(copyfile(file, Path(scratch) / "backup.db")))
        try:
            if not inspect(source.engine).has_table("gearboxes"):
                raise InvalidInputError(f"{file} is not a Gearwatch backup")
            migrate(source)
            copy_database(source, database, on_rows=on_rows)
        except exc.DatabaseError as error:
            raise InvalidInputError(f"{file} is damaged, or is not a Gearwatch backup: {error.orig}") from error
        finally:
            source.close()
