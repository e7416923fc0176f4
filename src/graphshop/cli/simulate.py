"""`graphshop simulate`."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from graphshop.cli import shop_options as options
from graphshop.cli.plan_output import WorkFile, deliver, progress, refuse_bad_plan_outputs
from graphshop.cli.policies import is_own, own_or_name
from graphshop.cli.terminal import columns, progress_bar, remark, say, warn, wrote
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import refuse_bad_outputs

if TYPE_CHECKING:
    from graphshop.shop.clock import Clock
    from graphshop.simulate import Scenario
    from graphshop.simulate.comparison import Outcome

_SURPRISES, _SCENARIOS, _FABS = "Disturbances", "Changing a scenario", "A fab's folder"
_REPLICATIONS = 20
_UNUSED_POLICY = "--policy is for --method policy. Add that, or give the file as --method policy:FILE."


def simulate(
    shop: Annotated[
        str,
        Argument(metavar="SHOP", help="A shop, a fab's folder, or a scenario: arrivals, flexible, fab, a .toml file."),
    ],
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="policy, policy:FILE, search, rule:NAME, rules for the usual nine, or your own: FILE.py:NAME. "
            "For a fab's folder: rule:fab (the default), policy, policy:FILE, rule:qtcr, rule:NAME or pure:NAME. "
            "Repeat it to compare.",
        ),
    ] = None,
    replications: Annotated[int | None, Option(metavar="N", help="Compare over N seeds. For a scenario, 20.")] = None,
    policy: Annotated[
        str | None, Option(metavar="FILE", help="For --method policy: a file from graphshop train, or a shipped name.")
    ] = None,
    seed: options.Seed = 0,
    out: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Of one run, the plan; of a comparison, the chart (.png, .svg, .html) or .csv; of a fab's folder, "
            "the page (.html) or the lots (.csv).",
        ),
    ] = None,
    work: WorkFile = None,
    as_json: options.Json = False,
    now: options.Now = None,
    workers: options.Workers = None,
    noise: Annotated[
        float | None, Option(metavar="SHARE", help="How much durations vary, such as 0.2.", rich_help_panel=_SURPRISES)
    ] = None,
    uptime: Annotated[
        str | None, Option(metavar="DURATION", help="The mean time between breakdowns.", rich_help_panel=_SURPRISES)
    ] = None,
    repair: Annotated[
        str | None, Option(metavar="DURATION", help="The mean repair.", rich_help_panel=_SURPRISES)
    ] = None,
    cancelled: Annotated[
        float | None, Option(metavar="SHARE", help="Of the jobs, such as 0.05.", rich_help_panel=_SURPRISES)
    ] = None,
    load: Annotated[float | None, Option(metavar="SHARE", help="Such as 0.95.", rich_help_panel=_SCENARIOS)] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="In a stream.", rich_help_panel=_SCENARIOS)] = None,
    machines: Annotated[
        int | None, Option(metavar="N", help="So many, each a work centre of its own.", rich_help_panel=_SCENARIOS)
    ] = None,
    days: Annotated[
        float | None, Option(metavar="N", help="How long to run. By default 365.", rich_help_panel=_FABS)
    ] = None,
    warm_up: Annotated[
        float | None, Option(metavar="DAYS", help="So many of those days are not measured.", rich_help_panel=_FABS)
    ] = None,
    due_spread: Annotated[
        float | None,
        Option(
            metavar="SHARE", help="How much each lot's time until it is due varies, such as 0.2.", rich_help_panel=_FABS
        ),
    ] = None,
    instance: options.Instance = None,
    names: options.Names = None,
    unit: options.Unit = None,
    dates: options.Dates = None,
    decimal: options.DecimalMark = None,
    encoding: options.Encoding = None,
    mapping: options.SavedMapping = None,
) -> None:
    """Run a shop or a wafer fab with each job unknown until its release, or compare ways to dispatch it."""
    from graphshop.formats.fab.names import is_fab

    if is_fab(shop):
        from graphshop.cli.simulate_fab import simulate_folder

        disturbances = {"noise": noise, "uptime": uptime, "repair": repair, "cancelled": cancelled}
        scenario = {"load": load, "jobs": jobs, "machines": machines}
        reading = {"now": now, "instance": instance, "map": names or None, "mapping": mapping, "unit": unit}
        _refuse(
            {**disturbances, **scenario, **reading, "work": work},
            "does not apply to a fab, whose tables say how it runs",
        )
        simulate_folder(
            shop,
            _fab_methods(method, policy),
            out or (),
            as_json=as_json,
            reading={"due_spread": due_spread, "dates": dates, "decimal": decimal, "encoding": encoding},
            running={"days": days, "warm_up": warm_up, "seed": seed, "workers": workers},
            replications=1 if replications is None else replications,
        )
        return
    for_fabs = {"days": days, "warm-up": warm_up, "due-spread": due_spread}
    _refuse(for_fabs, f"is for a folder of a fab's tables, such as tool.txt.1l, and {shop} is not one")

    from graphshop.shop.clock import Clock
    from graphshop.simulate import Disturbances, compare, read_scenario, replay
    from graphshop.simulate.comparison import USUAL_RULES
    from graphshop.simulate.scenario import is_scenario
    from graphshop.simulate.streams import Arrivals

    generated = is_scenario(shop)
    asked = method or (["policy", "rules"] if generated and replications != 1 else ["policy"])
    methods = [name for each in asked for name in (USUAL_RULES if each == "rules" else [own_or_name(each)])]
    replications = (_REPLICATIONS if generated else 1) if replications is None else replications
    single = replications == 1 and len(methods) == 1
    if single:
        refuse_bad_plan_outputs(out or (), work, options.input_files(shop))
    else:
        _refuse({"work": work}, "is for one run of one method")
        refuse_bad_outputs(out or (), (".csv", ".png", ".svg", ".html"), options.input_files(shop))
    if policy and "policy" not in methods:
        raise InputError(_UNUSED_POLICY)
    source: Any
    if generated:
        source = _changed(read_scenario(shop), load, jobs, machines)
        usual, clock = source.disturbances, source.shop.clock if source.shop else Clock()
    elif (load, jobs, machines) != (None, None, None):
        raise InputError("--load, --jobs and --machines change a scenario, and this is a shop.")
    else:
        source = options.open_shop(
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
        usual, clock = Disturbances(), source.clock
        remark(source.notes)
    given = {
        "noise": noise,
        "cancelled": cancelled,
        "uptime": _ticks(uptime, clock, "--uptime"),
        "repair_time": _ticks(repair, clock, "--repair"),
    }
    run: dict[str, Any] = {"policy": own_or_name(policy), "seed": seed}
    run["disturbances"] = replace(usual, **{name: value for name, value in given.items() if value is not None})
    if single:
        with progress():
            plan = replay(Arrivals(source).shop(seed) if generated else source, method=methods[0], **run)
        deliver(plan, out or (), as_json=as_json, work=work)
        return
    with progress(), progress_bar() as show:
        outcomes = compare(source, methods, replications=replications, workers=workers, on_progress=show, **run)
    warnings = () if generated else source.warnings
    say(*([json.dumps(_result(shop, outcomes) | {"warnings": warnings})] if as_json else _lines(outcomes, clock)))
    warn(warnings)
    for path in out or ():
        from graphshop.simulate.summary import write_comparison

        write_comparison(outcomes, path, Path(shop).name)
        wrote(path)


def _fab_methods(methods: list[str] | None, policy: str | None) -> list[str]:
    if policy is None:
        return methods or ["rule:fab"]
    if methods and "policy" not in methods:
        raise InputError(_UNUSED_POLICY)
    named = policy if is_own(policy) else f"policy:{policy}"
    return [named if method == "policy" else method for method in methods or ["policy"]]


def _refuse(flags: Mapping[str, object], reason: str) -> None:
    if given := [flag for flag, value in flags.items() if value is not None]:
        raise InputError(f"--{given[0]} {reason}.")


def _changed(scenario: "Scenario", load: float | None, jobs: int | None, machines: int | None) -> "Scenario":
    if load is not None:
        scenario = replace(scenario, load=load)
    if jobs is not None:
        scenario = scenario.with_jobs(jobs)
    if machines is not None:
        if scenario.shop or not 1 <= machines <= 10_000:
            raise InputError("--machines takes 1 to 10,000, in a scenario that names no shop.")
        steps = (
            scenario.steps
            if scenario.revisits
            else (min(scenario.steps[0], machines), min(scenario.steps[1], machines))
        )
        scenario = replace(scenario, work_centres=(1,) * machines, steps=steps)
    return scenario


def _ticks(span: str | None, clock: "Clock", flag: str) -> int | None:
    if span is None:
        return None
    from graphshop.formats.plant.spans import span_in_ticks

    return span_in_ticks(span, clock, flag)


def _best_rule(outcomes: list["Outcome"]) -> "Outcome | None":
    rules = (outcome for outcome in outcomes if outcome.method.startswith("rule:"))
    return min(rules, key=lambda outcome: outcome.estimate().mean, default=None)


def _result(source: str, outcomes: list["Outcome"]) -> dict[str, Any]:
    best = _best_rule(outcomes)
    methods = [
        {"method": outcome.method, "parameters": outcome.parameters, "saving": best and outcome.saving(best)._asdict()}
        | {measure: outcome.estimate(measure)._asdict() for measure in outcome.runs[0]._fields}
        for outcome in outcomes
    ]
    return {
        "shop": source,
        "replications": len(outcomes[0].runs),
        "best_rule": best and best.method,
        "methods": methods,
    }


def _lines(outcomes: list["Outcome"], clock: "Clock") -> list[str]:
    from graphshop.simulate.summary import TITLES

    def shown(mean: float, margin: float | None) -> str:
        decimals = 0 if abs(mean) >= 100 else 1 if abs(mean) >= 3 else 2
        return f"{mean:,.{decimals}f}" + ("" if margin is None else f" +- {margin:,.{decimals}f}")

    ranked, best = sorted(outcomes, key=lambda outcome: outcome.estimate().mean), _best_rule(outcomes)
    rows = [[outcome.method, *(shown(*outcome.estimate(measure)) for measure in TITLES)] for outcome in ranked]
    runs = len(outcomes[0].runs)
    lines = [f"Means of {runs} replications, with 95 % confidence intervals"] * (runs > 1)
    lines += columns([["Method", *TITLES.values()], *rows])
    lines.append(f"Tardiness and flow time are means per job{', in hours' * clock.dated}.")
    for outcome in (outcome for outcome in ranked if best and not outcome.method.startswith("rule:")):
        assert best is not None
        mean, margin = outcome.saving(best)
        change = f"{shown(100 * abs(mean), margin and 100 * margin)} % {'less' if mean >= 0 else 'more'}"
        lines.append(f"{outcome.method} has {change} tardiness than the best rule, {best.method}.")
    return lines
