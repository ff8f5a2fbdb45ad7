"""Do the rules still hold on newer data? The monitor compares them with the model, as the earlier period."""

from .result import BLANK, COLLAPSE, FADED, HOLDS, MISSING_DAY, NEW, REVERSED, SHIFT, UNSURE, WHOLE, Alarm, Monitoring
from .run import count_and_monitor, monitor_rules

__all__ = [
    "BLANK", "COLLAPSE", "FADED", "HOLDS", "MISSING_DAY", "NEW", "REVERSED", "SHIFT", "UNSURE", "WHOLE",
    "Alarm", "Monitoring", "count_and_monitor", "monitor_rules",
]  # fmt: skip
