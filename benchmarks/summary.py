"""What a run of many jobs comes to."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from benchmarks.harness import Outcome, header

WEAKEST = 15  # jobs are listed, or all that are slower than their peer if those are more


def summarise(outcomes: Sequence[Outcome]) -> None:
    """The ratios by kind, the weakest jobs, and those in which a peer's answer is better."""
    if len(outcomes) < 2:
        return
    kinds = defaultdict(list)
    for outcome in outcomes:
        if outcome.job.kind:
            kinds[outcome.job.kind].append(outcome.ratio)
    kinds["**all**"] = [outcome.ratio for outcome in outcomes]
    print(f"\n{header('kind', 'jobs', 'median', 'least', 'at 2x or more')}")
    for kind, ratios in kinds.items():
        figures = f"{median(ratios):.1f}x | {min(ratios):.1f}x | {sum(r >= 2 for r in ratios)}"
        print(f"| {kind} | {len(ratios)} | {figures} |")
    slower = sum(outcome.ratio < 1 for outcome in outcomes)
    print("\nWeakest:")
    for outcome in sorted(outcomes, key=lambda outcome: outcome.ratio)[: max(slower, WEAKEST)]:
        print(f"{outcome.ratio:6.2f}x  {outcome.job.name}")
    compared = [outcome for outcome in outcomes if outcome.differ is not None]
    worse = [outcome.job.name for outcome in compared if outcome.differ]
    print(f"\nOf {len(compared)} answers compared, {len(worse)} are not as good.", *worse, sep="\n")
