"""The figures that the benchmark prints."""

import statistics
from collections import Counter
from collections.abc import Iterable

from cases import Result


def share(flags: Iterable[bool]) -> str:
    values = list(flags)
    return f"{sum(values) / len(values):.1%} ({sum(values)}/{len(values)})" if values else "no cases"


def print_figures(results: list[Result]) -> None:
    by_task = {task: [each for each in results if each.task == task] for task in ("incident", "class", "source")}
    if incidents := by_task["incident"]:
        print("\nIncidents")
        print("  class is right:", share(each.right for each in incidents))
        print("  class, cause and culprit are right:", share(each.wholly_right for each in incidents))
        print("  healthy and accused:", share(each.accuses for each in incidents if each.case["class"] == "intact"))
        _print_breakdown(incidents)
    if answers := by_task["class"]:
        print("\nWrong answers")
        print("  class is right:", share(each.right for each in answers))
        for name in sorted({each.set_name for each in answers}):
            print(f"    {name}:", share(each.right for each in answers if each.set_name == name))
        _print_breakdown(answers)
    if memories := by_task["source"]:
        print("\nSound memories without pointers")
        print("  first source is right:", share(each.right for each in memories))
        print("  called faulty:", share(each.accuses for each in memories))
        print("  verdicts:", dict(Counter(each.trace.verdict.cause for each in memories).most_common()))
    print(f"\nmedian time of a trace: {statistics.median(each.seconds for each in results) * 1000:.1f} ms")


def _print_breakdown(results: list[Result]) -> None:
    print("  abstains:", share(each.trace.verdict.class_ == "undetermined" for each in results))
    decided = [each for each in results if each.trace.verdict.class_ != "undetermined"]
    for certainty in ("proven", "inferred"):
        print(f"  right when {certainty}:", share(e.right for e in decided if e.trace.verdict.certainty == certainty))
    for close, name in ((False, "not a close call"), (True, "a close call")):
        print(f"  right when {name}:", share(each.right for each in decided if each.trace.close_call == close))
    pairs = Counter((each.case["class"], each.trace.verdict.class_) for each in results)
    names = sorted({name for pair in pairs for name in pair})
    print(f"  {'label, against verdict':<24}" + "".join(f"{name[:10]:>11}" for name in names))
    for label in sorted({label for label, _ in pairs}):
        print(f"  {label:<24}" + "".join(f"{pairs[label, name] or '.':>11}" for name in names))


def print_misses(results: list[Result]) -> None:
    print("\nMisses")
    for each in results:
        verdict = each.trace.verdict
        if not (each.wholly_right if each.task == "incident" else each.right) or (
            each.task == "source" and each.accuses
        ):
            wanted = each.case.get("source") or each.case.get("cause") or each.case["class"]
            got = f"{each.first_source}, {verdict.cause}" if each.task == "source" else verdict.cause
            print(f"  {each.set_name} {each.case['artifact']}: wanted {wanted}, got {got}. {verdict.summary}")
