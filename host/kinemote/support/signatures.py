"""Making `help()` show keyword arguments that are declared once for several functions."""

import inspect
from collections.abc import Callable
from typing import Any


def keywords_of[Function: Callable[..., Any]](options: type) -> Callable[[Function], Function]:
    """Show a function's `**keywords` as the fields of the dataclass `options`."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        fields = inspect.signature(options).parameters.values()
        shared = [field.replace(kind=field.KEYWORD_ONLY) for field in fields]
        function.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
        return function

    return decorate
