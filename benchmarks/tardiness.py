"""Weighted tardiness on la01-40, with the due dates and weights of Singer and Pinedo (1998).

python benchmarks/tardiness.py SHOPS [--seconds 10] [--cpu-time]
"""

import argparse
import csv
import math
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from graphshop import read_shop, solve


def with_due_dates(shop, tenths):
    """A job is due after `tenths` / 10 times its work. The first fifth weigh 4, the last fifth 1, and the rest 2."""
    fifth, jobs = len(shop.jobs) // 5, []
    for at, job in enumerate(shop.jobs):
        work = sum(sum(operation.durations.values()) for operation in job.operations)
        jobs.append(replace(job, due=work * tenths // 10, weight=4 if at < fifth else 2 if at < 4 * fifth else 1))
    return replace(shop, jobs=jobs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shops", type=Path, help="the folder that holds jsp/ and tardiness/")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--cpu-time", action="store_true", help="one core, by its CPU time: for a busy computer")
    options, gaps = parser.parse_args(), []
    if options.cpu_time:
        time.time = time.process_time
    for row in csv.DictReader((options.shops / "tardiness/best_known.csv").read_text().splitlines()):
        if math.isclose(float(row["f"]), 1.3):
            shop = with_due_dates(read_shop(options.shops / f"jsp/{row['name']}.txt"), 13)
            value = solve(shop, time_limit=options.seconds, workers=1 if options.cpu_time else None).tardiness
            gaps.append(100 * (value / float(row["upper"]) - 1))
            print(f"{row['name']}: {value}, best known {row['upper']}, {gaps[-1]:.2f} %", flush=True)
    print(f"Mean gap {fmean(gaps):.2f} %")


if __name__ == "__main__":
    main()
