"""Adds what it takes to undo an operator's change."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "changes",
        sa.Column("id", serial, primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("people", sa.JSON(), nullable=False),
        sa.Column("faces", sa.JSON(), nullable=False),
        sa.Column("reversal", sa.LargeBinary()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "dismissed_visits",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("change", serial, sa.ForeignKey("changes.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("named", sa.Boolean(), nullable=False),
        sa.Column("stored", sa.Double(), nullable=False),
        sa.Column("visit", sa.LargeBinary(), nullable=False),
        sa.Column("picture", sa.LargeBinary()),
    )
