"""Adds what a visit is besides its verdict. Nobody knows how well earlier faces were seen, so none is a stranger."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for flag in ("poster", "image", "stranger", "outranked"):
        op.add_column("visits", sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE visits SET outranked = true WHERE reason = 'another face in the same picture is a better match'")
    poster = sa.column("poster", sa.Boolean())
    op.create_index(
        "visits_of_posters", "visits", ["camera"], sqlite_where=poster == sa.true(), postgresql_where=poster
    )
