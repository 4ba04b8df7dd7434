"""Importing `openai` in half the time, for a fresh process that has one thread.

Two of its packages import a thousand answer types, and we read answers as plain JSON.
"""

import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import LazyLoader, find_spec, module_from_spec

_TYPES = ("openai.types", "openai.types.responses")


def import_sdk_without_its_types() -> None:
    """Those packages stand empty meanwhile. Each then loads in full when it is first used."""
    spec, empty = find_spec("openai"), []
    for name in _TYPES:
        if spec := spec and PathFinder.find_spec(name, spec.submodule_search_locations):
            sys.modules[name] = module_from_spec(spec)
            empty.append(spec)
    try:
        import_module("openai")
    finally:
        for spec in reversed(empty):
            parent, _, name = spec.name.rpartition(".")
            if parent in sys.modules:
                setattr(sys.modules[parent], name, sys.modules[spec.name])
            assert spec.loader
            LazyLoader(spec.loader).exec_module(sys.modules[spec.name])
