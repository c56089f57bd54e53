"""The verdict, the right fact's stations, and everything else that a trace found."""

from rich.text import Text

from whymem._model.causes import class_title, tone_of
from whymem._model.plurals import counted
from whymem._model.trace import Candidate, Doubt, Finding, Station, Trace
from whymem._views.judging import claim_tone, close_call_warning, quoted_words, related_records, who_judged
from whymem._views.shortening import shortened
from whymem._views.terminal.console import COLOURS, MARKS
from whymem._views.terminal.judging import claim_line, reading_lines, related_line
from whymem._views.tui.drawings.lines import (
    BAD,
    CONSOLE,
    FAINT,
    MUTED,
    fitted,
    heading,
    line,
    sections,
    spread,
    wrapped,
)

_STATIONS = {"passed": ("✓", "green"), "stopped": ("✗", BAD), "unknown": ("?", MUTED), "unreached": ("·", MUTED)}
_ROLES = {
    "artifact": "as the artifact",
    "right": "as holding the right fact",
    "said": "as saying it",
    "behind": "as behind the answer",
    "source": "as the source",
    "origin": "as a source",
}


def colour_of(finding: Finding) -> str:
    return COLOURS[tone_of(finding.class_)]


def headline(finding: Finding) -> Text:
    mark, colour = MARKS[tone_of(finding.class_)], colour_of(finding)
    certainty = "" if finding.class_ == "undetermined" else f" · {finding.certainty}"
    certainty += " · close call" if finding.close_call and not finding.doubt else ""
    title = f"{mark} {class_title(finding.class_)}"
    return Text.assemble((title, f"bold {colour}"), (" · ", MUTED), (finding.cause, "bold"), (certainty, MUTED))


def draw_verdict(trace: Trace, width: int, *, most: int) -> list[Text]:
    """`most` bounds the lines of the summary, and of the fix."""
    trace = shortened(trace, trace.records)
    verdict = trace.verdict
    others = sum(finding != verdict for finding in trace.findings)
    counts = [(others, "more finding"), (len(trace.blind_spots), "blind spot"), (len(trace.notes), "note")]
    counts += [(len(trace.claims), "claim")] if verdict.doubt and len(trace.claims) > 1 else []
    counts += [(sum(entry.record not in verdict.records for entry in trace.related), "later record")]
    caption = [counted(count, what) for count, what in counts if count]
    head = headline(verdict)
    repair = Text.assemble(("R ", "bold blue"), ("repair  ", "cyan")) if trace.repair else Text()
    if len(" · ".join(caption)) > width - head.cell_len - repair.cell_len - 5:
        caption = [f"{sum(count for count, _ in counts)} more to read"]
    more = Text.assemble(("f ", "bold blue"), (" · ".join(caption), "yellow")) if caption else Text()
    more = repair.on(click="screen.repair") + more.on(click="screen.findings")
    more.rstrip()
    judge = line(f" · read by {trace.judge.name}", MUTED, 60)
    if trace.judge.asked and head.cell_len + judge.cell_len + more.cell_len + 2 < width:
        head = Text.assemble(head, " ", judge)
    top = spread(head, more, width)
    if verdict.doubt:
        return [top, *_draw_doubt(trace, verdict.doubt, width, most + 1)]
    return [
        top,
        *wrapped(line(verdict.summary, limit=2000), width, most=most),
        *wrapped(line(verdict.fix, limit=2000), width, Text("fix ", "bold cyan"), most=max(2, most - 1)),
        *_draw_claims(trace, width, most),
    ]


def _draw_doubt(trace: Trace, doubt: Doubt, width: int, most: int) -> list[Text]:
    lines = [*wrapped(line(doubt.ask, "bold"), width, most=2), *reading_lines(CONSOLE, trace, width, most=most)]
    for label, meaning in (("y yes", doubt.if_yes), ("n no ", doubt.if_no)):
        key = Text.assemble((label[0], "bold blue"), (f"{label[1:]}  ", "bold"))
        lines += wrapped(line(meaning), width, key.on(click=f"screen.decide({label[0] == 'y'})"), most=2)
    return lines


def _draw_claims(trace: Trace, width: int, most: int) -> list[Text]:
    """The worst come first, so it is the sound ones that give way."""
    claims = trace.claims if len(trace.claims) > 1 else ()
    shown = claims if len(claims) <= most else claims[: most - 1]
    lines = [fitted(claim_line(trace, claim, width), width) for claim in shown]
    if rest := claims[len(shown) :]:
        faulty = sum(claim_tone(claim) == "failure" for claim in rest)
        words = counted(len(rest), "more claim") + (f", {faulty} at fault" if faulty else "")
        lines.append(Text.assemble(("f ", "bold blue"), (words, BAD if faulty else MUTED)).on(click="screen.findings"))
    return lines


def station_strip(stations: tuple[Station, ...], width: int) -> Text:
    """All the stations on one line."""
    for joint, short in ((" ─ ", False), ("  ", False), (" ", True)):
        stops = []
        for station in stations:
            mark, style = _STATIONS[station.state]
            label = station.name.split()[-1] if short else station.name
            stops.append(Text(f"{mark} {label}", f"{style} reverse" if station.state == "stopped" else style))
        if (
            strip := Text.assemble(*(part for stop in stops for part in ((joint, FAINT), stop)))[len(joint) :]
        ).cell_len <= width:
            break
    return strip


def draw_station(station: Station, width: int) -> Text:
    mark, style = _STATIONS[station.state]
    detail = line(station.detail, MUTED if station.state == "unknown" else "")
    stop = Text("◀ stopped here", BAD) if station.state == "stopped" else Text()
    return spread(Text.assemble((f"{mark} {station.name:<15}", style), detail), stop, width)


def candidate_reason(candidate: Candidate) -> str:
    has = f", has {' '.join(candidate.words[:8])}" if candidate.words else ""
    lacks = f", lacks {' '.join(candidate.missing[:8])}" if candidate.missing else ""
    choice = "chosen" if candidate.chosen else "passed over"
    return f"{choice} {_ROLES.get(candidate.role, candidate.role)}: {candidate.reading}{has}{lacks}"


def draw_findings(trace: Trace, width: int) -> list[Text]:
    trace = shortened(trace, trace.records)
    lines = draw_finding(trace.verdict, width)
    others = [finding for finding in trace.findings if finding != trace.verdict]
    lines += [Text(), heading("other findings", width)] if others else []
    lines += [text for finding in others for text in (Text(), *draw_finding(finding, width))][1:]
    claims = [claim_line(trace, claim, 2 * width) for claim in trace.claims]
    related = [related_line(trace, entry, 2 * width) for entry in related_records(trace)]
    for words, rows in (("claims", claims if len(claims) > 1 else []), ("later, on the same subject", related)):
        lines += [Text(), heading(words, width)] if rows else []
        lines += [text for row in rows for text in wrapped(row[2:], width, row[:2])]
    lines += sections({"blind spots": trace.blind_spots, "notes": trace.notes}, width)
    lines += [Text(), heading("the right fact", width)] if trace.stations else []
    lines += [draw_station(station, width) for station in trace.stations]
    ruled_out = [f"{class_title(ruled_out.class_)}: {ruled_out.reason}" for ruled_out in trace.ruled_out]
    weighed = [f"{candidate.record}, {candidate_reason(candidate)}" for candidate in trace.candidates]
    judged = [*filter(None, (who_judged(trace), close_call_warning(trace))), *quoted_words(trace)]
    return lines + sections({"judge": judged, "ruled out": ruled_out, "records compared": weighed}, width)


def draw_finding(finding: Finding, width: int) -> list[Text]:
    return [
        *wrapped(headline(finding), width),
        *wrapped(line(finding.summary, limit=4000), width),
        *wrapped(line(finding.fix, limit=4000), width, Text("fix ", "bold cyan")),
    ]
