"""The journal as text for a terminal. Plain strings, since importing rich would double a listing's time."""

import io
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from edge.history.cores import Core
from edge.history.fates import Fate, cause_text
from edge.history.rows import EventRow, InspectionRow, Row
from edge.labels.label import Label
from edge.reports import facts
from edge.station.times import duration, local

if TYPE_CHECKING:
    from edge.labels.queue import Suggestion
    from edge.reports.replay import Replayed
    from edge.reports.savings import Savings
    from edge.reports.summary import Count, Period, Summary

_SCAN_LINE = "{:>7}  {:19}  {:13}  {:>5}  {:>3}  {:>5}  {:12}  {}"
SCAN_HEADING = _SCAN_LINE.format("No.", "Time", "Verdict", "Core", "End", "Score", "PLC", "Why")
_CORE_LINE = "{:>7}  {:19}  {:13}  {:>5}  {:9}  {:26}  {}"
CORE_HEADING = _CORE_LINE.format("No.", "Time", "Fate", "Core", "PLC", "Ends", "Why")
_BAR_WIDTH = 20


def note(*messages: str) -> None:
    for message in messages:
        print(message, file=sys.stderr)


def print_json(records: Iterable[Mapping[str, object]]) -> None:
    print_bytes(map(_json_line, records))


def scans_as_json(rows: Iterable[Row]) -> bytes:
    lines = io.BytesIO()  # a list would hold on to the spare room that orjson leaves in each
    lines.writelines(_json_line(row.as_json()) for row in rows if isinstance(row, InspectionRow))
    return lines.getvalue()


def _json_line(record: Mapping[str, object]) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def print_bytes(lines: Iterable[bytes], flush: bool = False) -> None:
    """Through a buffer of its own, since a service's standard output often has none."""
    sys.stdout.flush()
    with open(sys.stdout.fileno(), "wb", buffering=2**16, closefd=False) as output:
        for line in lines:
            output.write(line)
            if flush:
                output.flush()


def print_under(heading: str, lines: Iterable[str], flush: bool = False) -> int:
    """How many lines there were. With none, the heading is left out too."""
    count = 0
    for count, line in enumerate(lines, 1):
        print(f"{heading}\n{line}" if count == 1 else line, flush=flush)
    return count


def escaped(text: str) -> str:
    """A file's name can hold a line break or an escape sequence, which a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def scan_line(row: Row) -> str:
    if isinstance(row, EventRow):
        return escaped(f"{'':7}  {local(row.at)}  -- {row.headline}: {row.detail}")
    score = "" if row.score is None else f"{row.score:.3f}"
    which = row.core_id or "", row.position or ""
    return escaped(
        _SCAN_LINE.format(row.id, local(row.at), row.headline, *which, score, row.plc_did or "", row.gist)
    )


def core_line(core: Core) -> str:
    turns = Counter(f"{turn.position or ''} {turn.headline.lower()}".strip() for turn in core.turns)
    ends = ", ".join(words + f" x{times}" * (times > 1) for words, times in turns.items())
    cells = core.id, local(core.at), core.fate.words, core.core_id or "", core.plc_did or "", ends, core.why
    return escaped(_CORE_LINE.format(*cells))


def table(rows: Sequence[Sequence[object]], align: str) -> Iterator[str]:
    """`align` has a < or > for each column."""
    cells = [[escaped(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pattern = "  ".join(f"{{:{side}{width}}}" for side, width in zip(align, widths, strict=False))
    return (pattern.format(*row).rstrip() for row in cells)


def inspection(
    row: InspectionRow, core: Core | None, label: Label | None, scan: Path | None
) -> Iterator[str]:
    yield escaped(f"Inspection {row.id}: {row.headline}. {row.why}")
    if row.remedy:
        yield row.remedy
    known = facts.facts(row, core)
    if row.sha256:
        known["Scan"] = str(scan or "no longer in the archive")
    if label:
        known["Label"] = f"{label.word}, as core {label.core}" + (f": {label.note}" if label.note else "")
    yield from _section("", known.items())
    for heading, measures in facts.measures(row).items():
        yield from _section(heading, measures.items())
    yield from _section("Timings", facts.timings(row).items())


def replayed(scans: Sequence[Replayed]) -> Iterator[str]:
    rows: list[Sequence[object]] = [("No.", "Time", "Core", "Was", "Would be", "Label", "Why")]
    for scan in scans:
        row, label = scan.row, scan.label.word if scan.label else ""
        was, now = _scored(scan.was.verdict, scan.was.score), _scored(scan.now.verdict, scan.now.score)
        label = "BAD" if scan.approves_a_bad_core else label
        rows.append((row.id, local(row.at), row.core_id or "", was, now, label, scan.now.detail))
    return table(rows, "><><<<<")


def _scored(verdict: str, score: float | None) -> str:
    return verdict if score is None else f"{verdict} {score:.3f}"


def queue(offered: Sequence[Suggestion]) -> Iterator[str]:
    rows = [
        (s.row.id, local(s.row.at), s.row.headline, s.row.core_id or "", s.row.position or "", s.why)
        for s in offered
    ]
    return table([("No.", "Time", "Verdict", "Core", "End", "Why this one"), *rows], "><<>><")


def summary(figures: Summary, worth: Savings) -> Iterator[str]:
    fates = figures.whole.tally.fates
    top = max(period.tally.discard_rate or 0 for period in figures.periods) or 1
    heading = "Cores", *(fate.words for fate in fates), "Faults", "Out of service", "Discard rate"
    rows: list[Sequence[object]] = [(figures.step.capitalize(), *heading, "")]
    for period in figures.periods:
        bar = "#" * round(_BAR_WIDTH * (period.tally.discard_rate or 0) / top)
        rows.append((figures.step.name_of(period.start), *_period_cells(period, fates), bar))
    rows.append(("In all", *_period_cells(figures.whole, fates), ""))
    yield from table(rows, f"<{'>' * len(heading)}<")
    remarks = [*filter(None, [figures.comparison]), *worth.sentences]
    if lost := figures.unanswered.number:
        remarks.append(f"Cores on which the PLC gave up before any scan, not counted above: {lost:,}.")
    yield from ["", *remarks] if remarks else []
    yield from _section("Why cores were not approved", _counted(figures.reasons), "><<")
    yield from _section("Faults", _counted(figures.faults), "><<")


def _period_cells(period: Period, fates: Sequence[Fate]) -> list[str]:
    tally = period.tally
    return [
        *(f"{number:,}" for number in (tally.cores, *(tally.count(fate).number for fate in fates))),
        f"{period.faults.number:,}",
        duration(period.out_of_service_s) if period.out_of_service_s else "-",
        facts.percent(tally.discard_rate),
    ]


def _counted(counts: Mapping[str, Count]) -> list[tuple[str, ...]]:
    return [(f"{count.number:,}", key, cause_text(key)) for key, count in counts.items()]


def _section(title: str, rows: Iterable[Sequence[object]], align: str = "<<") -> Iterator[str]:
    if lines := list(table(list(rows), align)):
        yield f"\n{title}" if title else ""
        yield from (f"  {each}" for each in lines)
