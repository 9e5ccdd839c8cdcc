"""The bounds of a search by time."""

from datetime import date, datetime, time, timedelta


def period(since: date | None, until: date | None) -> tuple[float | None, float | None]:
    """In seconds since 1970. A date without a time stands for that whole day, in this machine's time zone."""
    return _seconds(since, days=0), _seconds(until, days=1)


def _seconds(moment: date | None, days: int) -> float | None:
    if moment is None:
        return None
    return (moment if isinstance(moment, datetime) else datetime.combine(moment + timedelta(days), time())).timestamp()
