"""`graphshop solve`."""

from typing import Annotated

from typer import Option

from graphshop.cli import shop_options as options
from graphshop.cli.plan_output import WorkFile, deliver, progress, refuse_bad_plan_outputs
from graphshop.cli.terminal import remark


def solve(
    shop: options.ShopSource,
    method: Annotated[
        str,
        Option(
            metavar="NAME", help="auto, policy, search, exact, rule:NAME such as rule:edd, or your own: FILE.py:NAME."
        ),
    ] = "auto",
    objective: options.Objective = None,
    time: options.Time = None,
    samples: Annotated[int, Option(metavar="N", help="Keep the best of N plans by the policy.")] = 1,
    policy: Annotated[
        str | None, Option(metavar="FILE", help="A shipped policy's name, or a file from graphshop train.")
    ] = None,
    candidates: options.Candidates = None,
    workers: options.Workers = None,
    seed: options.Seed = 0,
    now: options.Now = None,
    out: options.Outs = None,
    work: WorkFile = None,
    as_json: options.Json = False,
    iterations: Annotated[
        int | None, Option(metavar="N", help="Search for N steps instead of a time, so that a run can be repeated.")
    ] = None,
    cluster: Annotated[str | None, Option(metavar="HOST:PORT", help="Search on a Ray cluster.")] = None,
    instance: options.Instance = None,
    names: options.Names = None,
    unit: options.Unit = None,
    dates: options.Dates = None,
    decimal: options.DecimalMark = None,
    encoding: options.Encoding = None,
    mapping: options.SavedMapping = None,
) -> None:
    """Plan a shop."""
    refuse_bad_plan_outputs(out or (), work, options.input_files(shop))
    opened = options.open_shop(
        shop,
        names,
        instance=instance,
        now=now,
        unit=unit,
        dates=dates,
        decimal=decimal,
        encoding=encoding,
        mapping=mapping,
    )
    remark(opened.notes)

    from graphshop.cli.policies import own_or_name
    from graphshop.solving import solve as solving

    with progress() as on_progress:
        plan = solving.solve(
            opened,
            method=own_or_name(method),
            objective=objective,
            time_limit=time,
            samples=samples,
            policy=own_or_name(policy),
            candidates=candidates,
            workers=workers,
            seed=seed,
            iterations=iterations,
            cluster=cluster,
            on_progress=on_progress,
        )
    deliver(plan, out or (), as_json=as_json, work=work)
