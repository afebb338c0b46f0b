"""Alembic migrations of the Gearwatch database."""
