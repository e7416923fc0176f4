"""How a shop's whole-number ticks map to what its planner reads."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

from graphshop.runtime.errors import InputError

MAX_DECIMALS = 6
HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Clock:
    """Ticks are seconds of the plant's wall clock since 1970 if `dated`, else 10 ** -decimals of the input's unit."""

    dated: bool = False
    decimals: int = 0
    input_unit: str | None = field(default=None, compare=False)  # "minutes", "hours", ... where the input named one

    def __post_init__(self) -> None:
        if not 0 <= self.decimals <= (0 if self.dated else MAX_DECIMALS):
            raise InputError(f"A clock keeps 0 to {MAX_DECIMALS} decimals, and none if it is dated.")

    @property
    def unit(self) -> int:
        """The ticks in one unit of an objective: an hour if dated, else the input's unit."""
        return HOUR if self.dated else 10**self.decimals

    def ticks(self, instant: datetime | Decimal | float) -> int:
        """An instant in ticks. A time zone is ignored: the wall clock counts."""
        if isinstance(instant, datetime) != self.dated:
            raise InputError(f"{instant}: this shop's times are {'dates' if self.dated else 'plain numbers'}.")
        if isinstance(instant, datetime):
            return round((instant.replace(tzinfo=None) - _EPOCH).total_seconds())
        return round(Decimal(str(instant)) * self.unit)

    def instant(self, ticks: int) -> datetime | int | float:
        """The date or number that `ticks` stands for."""
        if self.dated:
            return _EPOCH + timedelta(seconds=ticks)
        return ticks / self.unit if self.decimals else ticks

    def text(self, ticks: int) -> str:
        """An instant as plans write it: `YYYY-MM-DD HH:MM:SS`, or an exact number."""
        if self.dated:
            return str(self.instant(ticks))
        return f"{Decimal(ticks).scaleb(-self.decimals).normalize():f}"

    def span_text(self, ticks: int) -> str:
        """A length of time, for messages."""
        return f"{round(ticks / 60, 2):.10g} min" if self.dated else self.text(ticks)


def count_decimals(number: Decimal | int) -> int:
    """The decimals that a number needs: 2 for 1.250."""
    return max(0, -int(Decimal(number).normalize().as_tuple().exponent))
