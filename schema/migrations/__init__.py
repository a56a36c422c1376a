"""Alembic migrations, one per format version."""
