"""When the site retrains, and how long it keeps things."""

from pydantic import Field

from eigenwatch.settings.section import Section


class RetrainSchedule(Section):
    automatic: bool = True
    """Retrain without being asked."""
    every_minutes: float = Field(default=60, gt=0)
    """Retrain this often, if any visits have arrived."""
    after_visits: int = Field(default=50, ge=1)
    """Retrain sooner once this many visits have arrived."""


class Keep(Section):
    unknown_people: bool = True
    """`false` stores nothing about anybody who is not named: no visit, face or vector."""
    unknown_hours: float = Field(default=72, gt=0)
    """How long the buffer, and the pictures of visits without a name, are kept."""
    visit_days: float = Field(default=30, gt=0)
    """How long visits are kept."""
    audit_days: float = Field(default=365, gt=0)
    """How long the audit log and the records of old models are kept."""
    buffer_megabytes: float = Field(default=400, gt=0)
    """The buffer's size. Busy cameras and regulars give way first."""
    visit_megabytes: float = Field(default=10_000, gt=0)
    """The size of visits with their pictures. The oldest go first."""
    models: int = Field(default=10, ge=2)
    """How many retrained models stay available for a rollback."""
