"""The user's own Python tools, which a job file names as `module:function`."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from harness import tools as built_in
from harness.policies import PolicyError, values
from harness.policies.document import Node
from harness.runtime.toolbox import Toolbox, ToolLike


def tool_name(node: Node) -> str:
    """Nothing is imported yet, so that reading a job file runs no code."""
    module, colon, function = values.name(node).partition(":")
    if not colon:
        try:
            return values.choice(node, built_in.__all__)
        except PolicyError as error:
            raise node.error(
                f"cannot be {node.describe()}", f"{error.fix} Write your own as module:function."
            ) from None
    module = module.removeprefix("./").removesuffix(".py").replace("/", ".")
    if not all(map(str.isidentifier, f"{module}.{function}".split("."))):
        raise node.error(f"cannot be {node.describe()}", "Write module:function, such as checks:backup_age.")
    return f"{module}:{function}"


def load_tool(name: str) -> ToolLike:
    try:
        tool = cast(ToolLike, pkgutil.resolve_name(name) if ":" in name else getattr(built_in, name))
        Toolbox([tool])
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}".rstrip(".")
        raise PolicyError(f"{name} cannot be loaded: {cause}", file="tools") from error
    return tool


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """For the whole run, since a tool may import its neighbours only when it is called."""
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
