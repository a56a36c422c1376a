import duckdb
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import kodkod
from kodkod.archive.connection import create
from kodkod.schema import migrate, snapshot


def test_migrations_agree_with_the_models_and_the_snapshot(tmp_path):
    migrate.migrate(tmp_path / "a.duckdb")
    with sa.create_engine(f"duckdb:///{tmp_path}/a.duckdb", poolclass=sa.NullPool).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), migrate.models()) == []
    assert kodkod.open(tmp_path / "a.duckdb").check().to_pylist() == []
    assert snapshot.script() == migrate.render_snapshot(), "run python -m kodkod.schema.migrate"
    create(tmp_path / "b.duckdb")
    columns = "SELECT table_name, column_name, data_type, is_nullable, comment FROM duckdb_columns() ORDER BY ALL"
    migrated, shipped = (kodkod.open(tmp_path / name) for name in ("a.duckdb", "b.duckdb"))
    assert (shipped._store.rows(columns), shipped.check().to_pylist()) == (migrated._store.rows(columns), [])


def test_a_plain_client_sees_comments_and_working_relations(tmp_path):
    create(tmp_path / "a.duckdb")
    with duckdb.connect(tmp_path / "a.duckdb", read_only=True) as connection:
        bare = connection.sql("SELECT DISTINCT table_name FROM duckdb_columns() WHERE NOT internal AND comment IS NULL")
        assert bare.fetchall() == [("alembic_version",)]
        for (name,) in [*connection.sql("SHOW TABLES").fetchall(), ("ert_at(0.3)",), ("error_at(9)",)]:
            assert connection.sql(f"SELECT count(*) FROM {name}").fetchall() == [(int(name == "alembic_version"),)]
