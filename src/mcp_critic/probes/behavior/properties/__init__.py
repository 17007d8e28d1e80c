"""What must hold of a server's data. Each property is one file, and one line in this list."""

from typing import Any

from mcp_critic.probes.behavior.properties import (
    concurrency,
    deletion,
    every_field,
    excerpt,
    read_only,
    round_trip,
    text,
    unseen_writes,
)
from mcp_critic.probes.behavior.properties.api import (
    arguments,
    broken_replies,
    escape,
    failures,
    keys,
    methods,
    retries,
    sent_text,
    stall,
)
from mcp_critic.probes.behavior.properties.browser import BROWSER_PROPERTIES
from mcp_critic.probes.behavior.properties.database import DATABASE_PROPERTIES
from mcp_critic.probes.behavior.properties.files import FILE_PROPERTIES
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import STATE_PROPERTIES
from mcp_critic.probes.behavior.properties.traces import TRACE_PROPERTIES
from mcp_critic.probes.behavior.properties.walks import WALKS

STATE_STRANDS = {"state": STATE_PROPERTIES, "traces": [*TRACE_PROPERTIES, WALKS]}
"""Those that need the model of a server's state, in groups that each have their own processes."""
OF_THE_STATE = [checked for strand in STATE_STRANDS.values() for checked in strand]

# In the order in which they run. The first two find the pairs that the others use, and long text comes late because
# it slows every later reading of the store.
PROPERTIES: list[Property[Any]] = [
    round_trip.ROUND_TRIP,
    unseen_writes.UNSEEN_WRITES,
    text.TEXT,
    every_field.EVERY_FIELD,
    deletion.DELETION,
    read_only.READ_ONLY,
    concurrency.CONCURRENCY,
    text.LONG_TEXTS,
    excerpt.EXCERPT,
    *FILE_PROPERTIES,
    *OF_THE_STATE,
    *BROWSER_PROPERTIES,
    methods.API_METHODS,
    arguments.API_ARGUMENTS,
    sent_text.API_TEXT,
    escape.API_PATHS,
    keys.API_KEY,
    broken_replies.API_BROKEN_REPLIES,
    # A server may stop calling an API that has refused its key.
    failures.API_REFUSALS,
    # These run beside the others, and the one that takes longest starts first.
    stall.API_STALL,
    failures.API_OUTAGES,
    retries.API_RETRIES,
    keys.API_CERTIFICATE,
    *DATABASE_PROPERTIES,
]
