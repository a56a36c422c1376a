"""What a run of one's own was made with, and what it found; imported scores."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("problems", sa.Column("function_code", sa.String()))
    op.add_column("runs", sa.Column("best_x", sa.ARRAY(sa.Double())))
    for name in ("seconds", "stop_target"):
        op.add_column("runs", sa.Column(name, sa.Double()))
    for name in ("outside", "algorithm_settings", "algorithm_code"):
        op.add_column("runs", sa.Column(name, sa.String()))
    op.execute("UPDATE runs SET stop_target = 1e-8 WHERE source_id IN (SELECT source_id FROM sources WHERE format IN ('coco', 'cec'))")
    op.execute("""
        UPDATE runs SET stop_target = CAST(options ->> 'target' AS DOUBLE), algorithm_settings = settings,
            outside = if(format = 'run', 'clipped', 'evaluated')
        FROM sources JOIN algorithms a USING (source_id)
        WHERE format IN ('run', 'record') AND runs.source_id = a.source_id AND runs.algorithm = a.algorithm""")
    _part_pygmos_functions()
    op.create_table(
        "scores",
        *(sa.Column(name, sa.String(), nullable=False) for name in ("source_id", "algorithm", "suite", "problem")),
        *(sa.Column(name, sa.Integer()) for name in ("function", "dimension", "instance")),
        sa.Column("repeat", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("score", "direction")),
        sa.Column("value", sa.Double(), nullable=False),
    )


def _part_pygmos_functions() -> None:
    """What kodkod evaluated as CEC 2013's functions 5 and 21 were pygmo's variants of them."""
    key = "concat_ws('/', suite, function, 'pygmo', dimension)"
    evaluated = """suite = 'cec2013' AND function IN (5, 21)
        AND source_id IN (SELECT source_id FROM sources WHERE format IN ('run', 'record')
            UNION SELECT source_id FROM samples WHERE seed IS NOT NULL)"""
    op.execute(f"""
        INSERT INTO problems SELECT * REPLACE ({key} AS problem, 'pygmo' AS variant) FROM problems
        WHERE problem IN (SELECT problem FROM runs WHERE {evaluated} UNION SELECT problem FROM samples WHERE {evaluated})""")
    for table in ("runs", "samples", "features"):
        op.execute(f"UPDATE {table} SET problem = {key} WHERE {evaluated}")
    op.execute("""
        DELETE FROM problems WHERE suite = 'cec2013' AND problem NOT IN (
            SELECT problem FROM runs UNION SELECT problem FROM imported_ert UNION
            SELECT problem FROM samples UNION SELECT problem FROM features)""")
