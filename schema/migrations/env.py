"""Alembic's entry point: `schema.migrate` hands it a connection, or none to get SQL text."""

from alembic import context

context.configure(
    connection=context.config.attributes.get("connection"),
    url="duckdb://",
    literal_binds=context.is_offline_mode(),
)
with context.begin_transaction():
    context.run_migrations()
