"""Loads the macros in templates/ as dbt would, and calls them."""

import datetime
import hashlib
import json
import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2

from sqlte.errors import SqlteError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the templates inside the package; a checkout keeps them beside it, for dbt.
_TEMPLATES = next(folder for folder in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if folder.is_dir())


class _Return(Exception):
    """Carries a macro's value out of it, as dbt's `return` does."""


class _BytecodeCache(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes longer than all the rest of `sqlte render`. A full disk only loses that gain."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _return(value: object) -> NoReturn:
    raise _Return(value)


def _refuse(message: str) -> NoReturn:
    raise SqlteError(message)


@cache
def _files_by_macro() -> dict[str, str]:
    return {
        name: path.relative_to(_TEMPLATES).as_posix()
        for path in _TEMPLATES.rglob("*.sql")
        for name in re.findall(r"{% macro (\w+)", path.read_text(encoding="utf-8"))
    }


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        bytecode_cache=_BytecodeCache(pattern="sqlte-%s.cache"),
        auto_reload=False,
    )
    environment.globals |= {
        "sqlte": _namespace,
        "return": _return,
        "exceptions": SimpleNamespace(raise_compiler_error=_refuse),
        "modules": SimpleNamespace(re=re, datetime=datetime),
        "tojson": json.dumps,
        "local_md5": lambda text: hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
    }
    return environment


class _Namespace:
    """The namespace `sqlte` of the templates. A file is compiled when one of its macros is first used."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _files_by_macro():
            raise AttributeError(name)
        macro = getattr(_environment().get_template(_files_by_macro()[name]).module, name)

        def call(*args: object, **kwargs: object) -> Any:
            try:
                return macro(*args, **kwargs)
            except _Return as returned:
                return returned.args[0]

        setattr(self, name, call)
        return call


class _Macros:
    """The same macros for Python, which may pass a Spec or a Table in place of its mapping."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        macro = getattr(_namespace, name)
        return lambda *args: macro(*(arg.to_dict() if hasattr(arg, "to_dict") else arg for arg in args))


_namespace, macros = _Namespace(), _Macros()


@lru_cache(maxsize=1024)
def call_cached(macro: str, *args: Hashable) -> Any:
    """The result is shared between calls: do not change it."""
    return getattr(macros, macro)(*args)
