"""`graphshop train`."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from graphshop.cli.policies import is_own, own_or_name
from graphshop.cli.terminal import say, warn
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import refuse_bad_outputs

if TYPE_CHECKING:
    from graphshop.learn import Settings


def train(
    fabs: Annotated[
        list[str] | None, Argument(metavar="FAB_FOLDER", help="Train to dispatch these wafer fabs, not job shops.")
    ] = None,
    out: Annotated[Path, Option(help="The policy file to write; its checkpoint and curves go beside it.")] = Path(
        "policy.safetensors"
    ),
    preset: Annotated[
        str | None, Option(help="Settings to start from: l2d, or those of a shipped policy, such as ppo.")
    ] = None,
    method: Annotated[
        str | None, Option(help="imitation (the default), ppo, evolution, or several in order: imitation,ppo.")
    ] = None,
    shops: Annotated[
        str | None, Option(help="A folder of shops, or kinds to generate: classic,two-stage,flexible,plant,real.")
    ] = None,
    jobs: Annotated[str | None, Option(help="Jobs in a generated shop: 15, or 10-30.")] = None,
    machines: Annotated[str | None, Option(help="Machines in a generated shop: 15, or 10-20.")] = None,
    objective: Annotated[str | None, Option(help="makespan, tardiness, flowtime, or your own: FILE.py:NAME.")] = None,
    network: Annotated[str | None, Option(help="A PyTorch module of your own, or its class: FILE.py:NAME.")] = None,
    reward: Annotated[str | None, Option(help="For PPO, a reward of your own: FILE.py:NAME.")] = None,
    scenario: Annotated[
        str | None, Option(help="Train for live dispatching, on arrivals, flexible, fab, mixed, or a .toml file.")
    ] = None,
    decisions: Annotated[
        int | None, Option(help="How many to learn from, with each method: 200,000, or the preset's.")
    ] = None,
    encoder: Annotated[str | None, Option(help="gat (the default), gin, gcn, sage, or none for no messages.")] = None,
    width: Annotated[int | None, Option(help="Numbers in a node's vector (48).")] = None,
    rounds: Annotated[int | None, Option(help="Rounds of message passing (3).")] = None,
    start_from: Annotated[str | None, Option(help="A policy to go on training: a file or a shipped name.")] = None,
    learning_rate: Annotated[float | None, Option(help="At its peak.")] = None,
    teacher: Annotated[str | None, Option(help="Live: a policy to imitate, in place of a tuned formula.")] = None,
    teacher_effort: Annotated[
        int | None, Option(help="Iterations of search for each operation; live, generations of tuning.")
    ] = None,
    rollouts: Annotated[
        int | None, Option(help="For PPO: so many of each case are each other's baseline. Use 4 on a good policy.")
    ] = None,
    temperature: Annotated[float | None, Option(help="At which those rollouts draw their decisions (1).")] = None,
    seed: Annotated[
        list[int] | None, Option(help="Repeat it to train one policy for each seed, and get their mean score.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint, with the same settings.")] = False,
    workers: Annotated[int | None, Option(help="Cores that gather experience; all by default.")] = None,
    cluster: Annotated[str | None, Option(help="Gather experience on this Ray cluster: HOST:PORT.")] = None,
) -> None:
    """Train a dispatching policy, by imitation, PPO or evolution strategies. Run it with `solve --policy FILE`."""
    from graphshop.formats.fab.names import is_fab
    from graphshop.learn import PRESETS, Settings
    from graphshop.learn.shops import SIZES
    from graphshop.policy.policy_file import read_policy

    own = {name: _own(text, name) for name, text in _given(network=network, reward=reward).items()}
    if objective and is_own(objective):
        own["objective"], objective = _own(objective, "objective"), None
    if preset is not None and preset not in PRESETS:
        raise InputError(f'"{preset}" is not a preset. Choose from {", ".join(PRESETS)}.')
    for folder in fabs or ():
        if Path(folder).is_dir() and not is_fab(folder):
            raise InputError(f"{folder} has no tables of a wafer fab. For a folder of shops, use --shops {folder}.")
    if shops and is_fab(shops):
        raise InputError(f"{shops} is a wafer fab. Name it without --shops: graphshop train {shops}")
    if preset is None and fabs and not network:
        preset = "fab"
    elif preset is None and start_from and not own and (method or "evolution").lower() == "evolution":
        # The usual size of a change and of a step would leave the few tuned weights of this design as they are.
        preset = "shop" if read_policy(start_from).design.for_real_shops else None
    base = PRESETS[preset] if preset else Settings()
    design = _given(encoder=encoder, width=width, rounds=rounds)
    if design and (start_from or base.start_from):
        raise InputError("A policy keeps its design: leave out --encoder, --width and --rounds with --start-from.")
    if (scenario or base.scenario) and _given(shops=shops, jobs=jobs, machines=machines, objective=objective):
        raise InputError("A scenario has its own shops: leave out --shops, --jobs, --machines and --objective.")
    if shops and Path(shops).is_dir() and not set(shops.split(",")) <= set(SIZES) and (jobs or machines):
        raise InputError("A folder has its own shops: leave out --jobs and --machines.")
    settings = replace(
        base,
        design=replace(base.design, **design),
        **_given(
            methods=None if method is None else tuple(name.strip() for name in method.lower().split(",")),
            shops=shops,
            jobs=_range(jobs, "--jobs"),
            machines=_range(machines, "--machines"),
            objective=objective,
            scenario=scenario,
            fabs=tuple(fabs) if fabs else None,
            decisions=decisions,
            start_from=start_from,
            learning_rate=learning_rate,
            teacher=teacher,
            teacher_effort=teacher_effort,
            rollouts=rollouts,
            temperature=temperature,
        ),
    )
    running = {"workers": workers, "cluster": cluster, **own}
    if len(seeds := list(dict.fromkeys(seed or [settings.seed]))) == 1:
        _train(replace(settings, seed=seeds[0]), out, resume=resume, **running)
    else:
        _train_each([replace(settings, seed=each) for each in seeds], out, resume=resume, **running)


def _train_each(runs: list["Settings"], out: Path, *, resume: bool, **running: Any) -> None:
    from graphshop.learn import curves, training
    from graphshop.simulate.comparison import estimate_mean

    refuse_bad_outputs([out], [".safetensors"])
    outs, table = [out.with_stem(f"{out.stem}-seed{run.seed}") for run in runs], out.with_name(f"{out.stem}-curves.csv")
    refuse_bad_outputs([table])
    for each in outs:
        training.refuse_bad_out(each, resume=resume)
    # After an interruption, the later seeds have not begun.
    begun = [training.checkpoint_path(each).exists() for each in outs]
    scores = [
        _train(run, each, resume=resume and (has_begun or not any(begun)), **running)
        for run, each, has_begun in zip(runs, outs, begun, strict=True)
    ]
    curves.join_tables(map(training.run_folder, outs), table)
    mean, margin = estimate_mean(scores)
    say(f"Over {len(runs)} seeds: {mean:.3f} +- {margin:.3f} (95 % confidence). All their curves are in {table}.")


def _train(settings: "Settings", out: Path, **options: Any) -> float:
    from rich.console import Console
    from rich.progress import Progress

    from graphshop.learn import curves, training

    with Progress(console=Console(stderr=True, markup=False), transient=True) as progress, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn([str(message)])  # without a line of source code
        bar = progress.add_task("preparing", total=settings.decisions * len(settings.methods))

        def show(report: training.Report) -> None:
            progress.update(bar, completed=report.decisions, description=report.method)
            if training.VALIDATION in report.measures:
                measures = ", ".join(f"{name} {value:.3f}" for name, value in report.measures.items())
                progress.console.print(f"{report.decisions:,} decisions: {measures}", soft_wrap=True, highlight=False)

        try:
            score = training.train(settings, out, on_round=show, **options)
        except KeyboardInterrupt:
            progress.console.print("Interrupted. To go on from the last round, add --resume to the same command.")
            raise typer.Exit(130) from None
    folder = training.run_folder(out)
    say(
        f"Wrote {out}. Its {training.VALIDATION} is {score:.3f}. "
        f"Curves: {folder / curves.TABLE}, or tensorboard --logdir {folder}"
    )
    return score


def _own(text: str, flag: str) -> Any:
    if isinstance(found := own_or_name(text), str):
        raise InputError(f'--{flag} "{text}": give a Python file and a name in it, as FILE.py:NAME.')
    return found


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _range(text: str | None, flag: str) -> tuple[int, int] | None:
    if text is None:
        return None
    low, dash, high = (part.strip() for part in text.partition("-"))
    if not (low.isdecimal() and (high.isdecimal() or not dash) and len(text) < 20):
        raise InputError(f'{flag} "{text}": give a number, or a range such as 10-30.')
    return int(low), int(high or low)
