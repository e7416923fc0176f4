"""The cases on which a user's network, reward or objective is trained. Unlike bare problems, they keep their names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphshop.learn.fab_curriculum import refuse_settings_for_shops
from graphshop.learn.scenarios import runners_for
from graphshop.learn.settings import PRESETS, Settings
from graphshop.learn.shops import MAX_OPERATIONS, SIZES, Generated, open_source, read_folder
from graphshop.policy.features import LIVE, PLANNING
from graphshop.runtime.errors import InputError
from graphshop.shop.fab import MAX_DAYS, Fab
from graphshop.simulate.cases import Case, ShopToDispatch, ShopToPlan
from graphshop.simulate.fab import read_fab
from graphshop.simulate.fab.case import FabToDispatch, visits_a_day
from graphshop.simulate.fab.view import LOTS
from graphshop.simulate.streams import Arrivals

_VALIDATION_SHOPS, _VALIDATION_STREAMS = 40, 8
_STREAM_OPERATIONS, _LEAST_JOBS = 1500, 50
_FAB_RUNS, _FAB_VISITS = 2, 10_000  # runs of each fab for validation, and steps of lots in a run


class Cases(NamedTuple):
    draw: Callable[[int], Case]  # from a seed
    features: str  # the version of the built-in view
    validations: int


def open_cases(settings: Settings) -> Cases:
    if settings.fabs:
        refuse_settings_for_shops(settings)
        fabs = list(map(read_fab, settings.fabs))
        return Cases(partial(_fab_run, fabs), LOTS.version, _FAB_RUNS * len(fabs))
    if settings.scenario is not None:
        streams = [_short(runner.source) for runner in runners_for(settings.scenario)]
        return Cases(partial(_stream, streams), LIVE.version, _VALIDATION_STREAMS)
    if Path(settings.shops).is_dir() and settings.shops not in SIZES:
        cases = [ShopToPlan(shop, settings.objective) for _, shop in read_folder(settings.shops, MAX_OPERATIONS)]
        return Cases(partial(_one_of, cases), PLANNING.version, _VALIDATION_SHOPS)
    source = open_source(settings, PRESETS["shop"].design)  # a design that takes every kind of shop
    assert isinstance(source, Generated)
    return Cases(
        partial(_generated, replace(source, most_operations=MAX_OPERATIONS)), PLANNING.version, _VALIDATION_SHOPS
    )


def _short(source: object) -> Arrivals:
    assert isinstance(source, Arrivals)
    return Arrivals(source.scenario.with_jobs(max(_LEAST_JOBS, int(_STREAM_OPERATIONS / source.mean_steps))))


def _stream(streams: Sequence[Arrivals], seed: int) -> Case:
    arrivals = streams[seed % len(streams)]
    return ShopToDispatch(arrivals.shop(seed), arrivals.scenario.disturbances, seed)


def _fab_run(fabs: Sequence[Fab], seed: int) -> Case:
    fab = fabs[seed % len(fabs)]
    if not (visits := visits_a_day(fab)):
        raise InputError(f"{fab.name}: training needs a flow of lots, but order.txt releases none in the first month.")
    return FabToDispatch(fab, min(_FAB_VISITS / visits, MAX_DAYS), seed)


def _generated(source: Generated, seed: int) -> Case:
    return ShopToPlan(*source.shop(seed))


def _one_of(cases: Sequence[Case], seed: int) -> Case:
    return cases[int(np.random.default_rng(seed).integers(len(cases)))]
