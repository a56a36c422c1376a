import duckdb

import kodkod
from kodkod.archive.connection import create
from kodkod.schema.migrate import migrate


def test_the_migrations_give_the_declared_tables(tmp_path):
    migrate(tmp_path / "migrated.duckdb")
    create(tmp_path / "declared.duckdb")
    migrated, declared = (kodkod.open(tmp_path / f"{name}.duckdb") for name in ("migrated", "declared"))
    assert migrated.check().to_pylist() == declared.check().to_pylist() == []
    columns = """SELECT table_name, column_name, column_index, data_type, is_nullable, comment FROM duckdb_columns()
        WHERE list_contains(?, table_name) AND NOT internal ORDER BY ALL"""
    names = [declared.query("SHOW TABLES")["name"].to_pylist()]
    assert migrated.query(columns, names) == declared.query(columns, names)
    assert migrated.query("FROM alembic_version") == declared.query("FROM alembic_version")


def test_a_plain_client_sees_comments_and_working_relations(tmp_path):
    create(tmp_path / "a.duckdb")
    with duckdb.connect(tmp_path / "a.duckdb", read_only=True) as connection:
        bare = connection.sql("SELECT DISTINCT table_name FROM duckdb_columns() WHERE NOT internal AND comment IS NULL")
        assert bare.fetchall() == [("alembic_version",)]
        for (name,) in [*connection.sql("SHOW TABLES").fetchall(), ("ert_at(0.3)",), ("error_at(9)",)]:
            assert connection.sql(f"SELECT count(*) FROM {name}").fetchall() == [(int(name == "alembic_version"),)]
