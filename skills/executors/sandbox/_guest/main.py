"""The child's life: confine itself, say so, take one call, and answer it."""

import _socket
import _thread
import os
import site
import struct
import sys
from collections.abc import Awaitable
from importlib.machinery import SourceFileLoader
from types import FunctionType, ModuleType
from typing import Any

from . import confine
from .context import Channel, Context
from .values import text


def serve(argument: str) -> None:
    channel = Channel(descriptor := int(argument))
    plan = channel.receive()
    listener = confine.apply(plan)
    os.environ.clear()
    os.environ.update(plan["environment"])
    # Stacks and the buffers of NumPy's threads count against the memory limit.
    _thread.stack_size(4 << 20)
    os.putenv("OPENBLAS_NUM_THREADS", "1")
    _report_ready(descriptor, listener)
    call = channel.receive()
    sys.path[0] = plan["folder"]
    site.setquit()
    try:
        for folder in plan["site_packages"]:
            site.addsitedir(folder)
        channel.ask("return", result=_run(plan["folder"], call, Context(channel, call)))
    except BaseException as error:
        _report_error(channel, error)


def _report_ready(descriptor: int, listener: int | None) -> None:
    rights = (
        [] if listener is None else [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))]
    )
    socket = _socket.socket(fileno=descriptor)
    socket.sendmsg([b"\n"], rights)
    socket.detach()
    os.set_inheritable(descriptor, False)
    if listener is not None:
        os.close(listener)


def _run(folder: str, call: dict[str, Any], context: Context) -> Any:
    path, _colon, name = call["entry"].rpartition(":")
    # Loaded by its path, so that no compiled file can stand in for the source that was reviewed.
    module = ModuleType(path.removesuffix(".py").replace("/", "."))
    module.__file__, module.__package__ = f"{folder}/{path}", module.__name__.rpartition(".")[0]
    if not module.__package__:
        # Its folder stands in as its package, so that `from .helpers import x` works too.
        sys.modules["_skill"] = ModuleType("_skill")
        module.__package__ = "_skill"
        sys.modules["_skill"].__path__ = [folder]
    sys.modules[module.__name__] = module
    SourceFileLoader(module.__name__, module.__file__).exec_module(module)
    target = getattr(module, name)
    if isinstance(target, type):
        result = _execute(target, call["arguments"], context)
    else:
        if "context" in call["arguments"] and isinstance(target, FunctionType):
            # With its first parameter made positional-only, an argument of the same name reaches **kwargs.
            code = target.__code__
            target.__code__ = code.replace(
                co_posonlyargcount=code.co_posonlyargcount or min(code.co_argcount, 1)
            )
        result = target(context, **call["arguments"])
    return _awaited(result) if isinstance(result, Awaitable) else result


def _execute(kind: Any, arguments: dict[str, Any], context: Context) -> Any:
    if not hasattr(kind, "context"):
        kind.context = context
    skill = kind(**dict.fromkeys(_context_names(kind.__init__), context))
    names = _context_names(skill.execute)
    if names and skill.execute.__code__.co_varnames[1] == names[0]:
        return skill.execute(context, arguments)
    return skill.execute(arguments, **dict.fromkeys(names, context))


def _context_names(function: Any) -> list[str]:
    code = getattr(function, "__code__", None)
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()
    return [name for name in names if name in ("context", "ctx")]


def _awaited(result: Awaitable[Any]) -> Any:
    import asyncio

    async def wait() -> Any:
        return await result

    return asyncio.run(wait())


def _report_error(channel: Channel, error: BaseException) -> None:
    import traceback

    traceback.clear_frames(error.__traceback__)
    name, words = type(error).__name__, text(error)
    if isinstance(error, MemoryError):
        words = "The skill went over its memory limit."
    message = f"{name}: {words}" if words else name
    channel.ask("raise", message=message, trace="".join(traceback.format_exception(error, limit=-40)))
