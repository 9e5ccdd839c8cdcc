"""Lets a camera be renamed. The name that each has now stays its key, so no visit and no entity changes."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "camera_names",
        sa.Column("camera", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("is_current", sa.Boolean(), nullable=False),
    )
