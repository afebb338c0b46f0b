"""Runs on the connection, and inside the transaction, that `gearwatch.storage.migrate` opened.

Foreign keys stay on. No table cascades, so a migration that rebuilds a parent table on SQLite fails loudly
instead of deleting child rows.
"""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
