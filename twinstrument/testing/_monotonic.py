"""The clock by which the driver measures every wait."""

import time
from functools import partial

# The clock of `time.monotonic`, which apps also use for the times that they report. That function
# itself is replaced by freezegun, and then no step would time out.
monotonic = partial(time.clock_gettime, getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC))
