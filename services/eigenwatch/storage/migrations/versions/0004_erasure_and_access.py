"""Adds what forgetting needs to find a person's visits, and what the audit log needs to outlive an account."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "embeddings",
        sa.Column("visit", sa.Text(), sa.ForeignKey("crops.visit", ondelete="CASCADE"), primary_key=True),
        sa.Column("encoder", sa.Text(), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "former_visits",
        sa.Column("person", sa.Text(), sa.ForeignKey("people.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("visit", sa.Text(), sa.ForeignKey("visits.id", ondelete="CASCADE"), primary_key=True, index=True),
    )
    op.create_index("ix_visits_nearest", "visits", ["nearest"])
    op.create_index("crops_by_naming", "crops", ["named", "visit"])
    op.create_table(
        "former_accounts",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text()),
        sa.Column("revoked", sa.Boolean(), nullable=False),
    )
    op.add_column("audit", sa.Column("detail", sa.Text()))
    op.add_column("credentials", sa.Column("creator", sa.Text()))
    # Until now only the audit log knew who had made a token, and which accounts had been removed.
    op.execute(
        """UPDATE credentials SET creator = (SELECT max(substr(actor, 6)) FROM audit
        WHERE action = 'add token' AND subject = credentials.id AND substr(actor, 1, 5) = 'user ')
        WHERE kind = 'token'"""
    )
    op.execute(
        """INSERT INTO former_accounts (id, revoked) SELECT DISTINCT subject, true FROM audit
        WHERE action IN ('remove user', 'remove token')
        AND subject NOT IN (SELECT id FROM users) AND subject NOT IN (SELECT id FROM credentials)"""
    )
