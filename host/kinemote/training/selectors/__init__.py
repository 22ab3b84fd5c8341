"""The ways of choosing features. Each is a module here that defines `SELECTOR`."""

from importlib import import_module

lazy from kinemote.training.selectors.base import Selector

SELECTORS = (
    "relieff",
    "cfs",
    "forward",
    "nca",
    "none",
)

CHEAPEST = "cheapest"
"""Stands in for the selector when a budget has room for no feature but the cheapest."""


def selector(name: str) -> Selector:
    """The selector of that name. It is imported now, so that listing the names is quick."""
    if name not in (*SELECTORS, CHEAPEST):
        raise ValueError(f"{name!r} is not one of the selectors {SELECTORS}")
    return import_module(f"{__name__}.{name}").SELECTOR
