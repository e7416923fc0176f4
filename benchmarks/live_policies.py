"""Live policies on the same streams: what each saves against the best tuned rule, and against the policy before it.

python benchmarks/live_policies.py live-1 live [--streams 100] [--cases 85 95 flexible fab]
"""

import argparse
from dataclasses import replace

from graphshop.simulate import compare, read_scenario

ARRIVALS = read_scenario("arrivals")
CASES = {  # each with the rule that `graphshop simulate --method rules` finds best on it
    "85": (ARRIVALS, "rule:covert"),
    "95": (replace(ARRIVALS, load=0.95), "rule:covert"),
    "flexible": (read_scenario("flexible"), "rule:atcs"),
    "fab": (read_scenario("fab"), "rule:covert"),
    "large": (replace(ARRIVALS.with_jobs(12_000), work_centres=(1,) * 50), "rule:covert"),
}


def saving(outcome, other):
    mean, margin = outcome.saving(other)
    return f"{100 * mean:.1f} +- {100 * margin:.1f} %"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="+", help="Files, or the names of shipped policies.")
    parser.add_argument("--streams", type=int, default=100)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=["85", "95"])
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    running = {"replications": options.streams, "workers": options.workers}
    for case in options.cases:
        scenario, method = CASES[case]
        rule = before = compare(scenario, [method], **running)[0]
        print(f"{case}: {method} has {rule.estimate().mean:.0f}")
        for policy in options.policies:
            outcome = compare(scenario, ["policy"], policy=policy, **running)[0]
            savings = f"{saving(outcome, rule)} below the rule, {saving(outcome, before)} below the line above"
            print(f"  {policy} has {outcome.estimate().mean:.0f}: {savings}", flush=True)
            before = outcome


if __name__ == "__main__":
    main()
