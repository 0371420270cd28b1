"""A server over stdio. The SDK's own transport has no size limit, and its child survives a killed parent."""

import asyncio
import json
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.abc import ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCRequest, jsonrpc_message_adapter

from skills.core.outbound import MAX_RESPONSE_BYTES
from skills.executors.base import Failure
from skills.executors.mcp import exchange
from skills.executors.mcp.endpoints import Command

# Leads the child's process group, and ends all of it when our end of a pipe closes, however we die.
_KEEPER = "trap '' TERM HUP; read line; kill -TERM 0; sleep 1; kill -KILL 0"
_EXIT_SECONDS = 2
_KEPT_STDERR_BYTES = 4000


class Wire(ObjectSendStream[SessionMessage]):
    def __init__(self, endpoint: Command) -> None:
        self._endpoint = endpoint
        self._process: Process | None = None
        self._stderr = b""
        self._ended = False
        self.fault: Failure | None = None

    @property
    def is_broken(self) -> bool:
        return self._ended or (self._process is not None and self._process.returncode is not None)

    @property
    def last_words(self) -> str:
        """The end of its standard error, from a whole line on: half a secret would not be redacted."""
        text = self._stderr.decode(errors="replace")
        return text if len(self._stderr) < _KEPT_STDERR_BYTES else text.partition("\n")[2]

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        async with AsyncExitStack() as stack:
            keeper = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _KEEPER),
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                env={"PATH": dict(self._endpoint.env)["PATH"] + ":/bin:/usr/bin"},
                process_group=0,
            )
            stack.push_async_callback(_hang_up, keeper)
            process = self._process = await self._start(keeper.pid)
            inbox, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
            stack.enter_context(received)
            for reader in (self._read(process, inbox), self._read_stderr(process)):
                stack.callback(asyncio.create_task(reader).cancel)
            stack.push_async_callback(_hang_up, process)
            yield received, self

    async def _start(self, group: int) -> Process:
        endpoint = self._endpoint
        try:
            return await asyncio.create_subprocess_exec(
                *endpoint.words,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                env=dict(endpoint.env),
                cwd=endpoint.cwd,
                process_group=group,
                limit=MAX_RESPONSE_BYTES,
            )
        except OSError as error:
            message = f"Cannot start the MCP server: {error.strerror}: {error.filename}"
            self.fault = Failure("UPSTREAM_ERROR", message, recoverable=False, sent=False)
            raise

    async def send(self, item: SessionMessage) -> None:
        assert self._process is not None
        assert self._process.stdin is not None
        line = item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
        asks = isinstance(item.message, JSONRPCRequest)
        if self.is_broken or (asks and not exchange.current.get().begin_sending()):
            raise anyio.BrokenResourceError
        try:
            self._process.stdin.write(line)
            await self._process.stdin.drain()
        except OSError as error:
            raise anyio.BrokenResourceError from error

    async def aclose(self) -> None:
        """`open` ends the process."""

    async def _read(self, process: Process, inbox: ObjectSendStream[SessionMessage | Exception]) -> None:
        assert process.stdout is not None
        async with inbox:
            try:
                async for line in process.stdout:
                    # Many servers print a banner or their log here too.
                    with suppress(ValueError, RecursionError):
                        message = json.loads(line.decode(errors="replace"))
                        await inbox.send(SessionMessage(jsonrpc_message_adapter.validate_python(message)))
            except ValueError:
                self.fault = exchange.too_large()
            except anyio.BrokenResourceError:
                pass
            finally:
                self._ended = True
        # Unread output would keep the pipe, and so the process, from being cleared away.
        while await process.stdout.read(65536):
            pass

    async def _read_stderr(self, process: Process) -> None:
        assert process.stderr is not None
        while chunk := await process.stderr.read(65536):
            self._stderr = (self._stderr + chunk)[-_KEPT_STDERR_BYTES:]


async def _hang_up(process: Process) -> None:
    assert process.stdin is not None
    process.stdin.close()
    with anyio.move_on_after(_EXIT_SECONDS, shield=True):
        await process.wait()
