"""What a scan, or a whole core, came to. Every list, count and chart takes its words from here."""

from enum import StrEnum

from edge.journal.records import EventKind
from firmware_bridge.reasons import Reason
from firmware_bridge.registers import ClosedAs, Verdict


class Fate(StrEnum):
    """The first six are production, worst first: a core has the fate of its worse end."""

    CONDEMNED = "condemned"
    UNJUDGED = "unjudged"  # discarded for doubt or a fault, in shadow too
    WOULD_DISCARD = "would_discard"
    GATHERED = "gathered"  # in shadow, with no bundle to judge it
    WOULD_KEEP = "would_keep"
    KEPT = "kept"
    TURNED_AGAIN = "turned_again"  # a later turn of the same end decides
    CHECK_PIECE = "check_piece"
    NO_RESULT = "no_result"  # an old or unexpected file, for which no core waited

    @property
    def words(self) -> str:
        return _WORDS[self]

    @property
    def outcome(self) -> str:
        """What the station made of it, whether live or in shadow."""
        return _OUTCOMES.get(self) or self.value


PRODUCTION = tuple(Fate)[:6]
APPROVALS = Fate.KEPT, Fate.WOULD_KEEP
BAD_CORES = Fate.CONDEMNED, Fate.WOULD_DISCARD
REFUSALS = *BAD_CORES, Fate.UNJUDGED
DISCARDED = Fate.CONDEMNED, Fate.UNJUDGED  # on the station's word. In shadow, the plant decides.
WITHOUT_BUNDLE = Reason.NO_BUNDLE.key, Reason.UNKNOWN_RECIPE.key

_WORDS = {
    Fate.CONDEMNED: "Discarded",
    Fate.UNJUDGED: "Not judged",
    Fate.WOULD_DISCARD: "Would discard",
    Fate.GATHERED: "Gathered",
    Fate.WOULD_KEEP: "Would approve",
    Fate.KEPT: "Approved",
    Fate.TURNED_AGAIN: "Turned again",
    Fate.CHECK_PIECE: "Check piece",
    Fate.NO_RESULT: "Only recorded",
}
_OUTCOMES = dict.fromkeys(APPROVALS, "approved") | dict.fromkeys(BAD_CORES, "bad_core")

# A withdrawal came too late if the PLC had already reused the core.
FATE_SQL = f"""CASE
    WHEN code = {Verdict.NONE} THEN '{Fate.NO_RESULT}'
    WHEN check_piece THEN '{Fate.CHECK_PIECE}'
    WHEN closed_as = {ClosedAs.TURNED_AGAIN} THEN '{Fate.TURNED_AGAIN}'
    WHEN withdrawn NOTNULL AND closed_as IS NOT {ClosedAs.REUSED} THEN '{Fate.UNJUDGED}'
    WHEN code = {Verdict.APPROVE} THEN '{Fate.KEPT}'
    WHEN code = {Verdict.BAD_CORE} THEN '{Fate.CONDEMNED}'
    WHEN code = {Verdict.SHADOW_APPROVE} THEN '{Fate.WOULD_KEEP}'
    WHEN code != {Verdict.SHADOW_BAD_CORE} THEN '{Fate.UNJUDGED}'
    WHEN reason IN {WITHOUT_BUNDLE} THEN '{Fate.GATHERED}'
    ELSE '{Fate.WOULD_DISCARD}'
END"""
CAUSE_SQL = "ifnull(withdrawn, reason)"

_FIRST_SCANS = 100  # enough to get past failed captures, and it bounds the search
# In shadow, a station with no bundle is at work: it gathers scans. Only its verdicts show that it was.
# This tells the event that then is no fault.
GATHERING_SQL = f"""kind = '{EventKind.FAULT}' AND reason IS '{Reason.NO_BUNDLE.key}' AND EXISTS (
    SELECT 1 FROM inspections
    WHERE id > after_id AND id <= after_id + {_FIRST_SCANS}
    AND {FATE_SQL} = '{Fate.GATHERED}' AND NOT EXISTS (
        SELECT 1 FROM events AS restart
        WHERE restart.id > events.id AND restart.kind = 'start' AND restart.after_id < inspections.id
    )
)"""

# The one cause of a core's loss that is not the station's, and so has no Reason.
PLC_REFUSED = "plc_refused"


def cause_text(key: str) -> str:
    if key == PLC_REFUSED:
        return "The PLC gave up on an approved scan"
    return reason.text if (reason := Reason.from_key(key)) else key
