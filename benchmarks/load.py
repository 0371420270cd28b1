"""A load client for any MCP endpoint whose tool echoes its arguments. It checks every answer.

Run `python benchmarks/load.py URL KEY TOOL [CLIENTS] [SECONDS]`. It speaks HTTP itself, because a client
library would cost as much processor time as the gateway that it measures.
"""

import asyncio
import itertools
import json
import sys
import time
from dataclasses import dataclass
from statistics import median, quantiles
from urllib.parse import urlsplit
from uuid import uuid4

LEGACY, MODERN = "2025-11-25", "2026-07-28"
_numbers = itertools.count()


class Connection:
    def __init__(self, url, key):
        self._url, self._key, self._streams = urlsplit(url), key, None

    async def post(self, value, headers, path=None):
        self._streams = reader, writer = self._streams or await asyncio.open_connection(
            self._url.hostname, self._url.port
        )
        body = json.dumps(value).encode()
        more = "".join(f"{name}: {text}\r\n" for name, text in headers.items())
        head = (
            f"POST {path or self._url.path} HTTP/1.1\r\nHost: {self._url.netloc}\r\n"
            f"Authorization: Bearer {self._key}\r\n{more}"
            "Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        writer.write(head.encode() + body)
        status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().split("\r\n")
        headers = dict(line.split(": ", 1) for line in lines if line)
        answer = await reader.readexactly(int(headers.get("content-length", 0)))
        while "transfer-encoding" in headers:
            size = int(await reader.readline(), 16)
            answer += (await reader.readexactly(size + 2))[:-2]
            if not size:
                break
        assert " 200 " in status, (status, answer)
        return json.loads(
            answer.rpartition(b"data: ")[2] if "event-stream" in headers["content-type"] else answer
        )

    async def rpc(self, method, revision=LEGACY, **params):
        headers = {"MCP-Protocol-Version": revision}
        if revision == MODERN:
            headers |= {"Mcp-Method": method, "Mcp-Name": params["name"]}
            meta = {"protocolVersion": revision, "clientCapabilities": {}}
            params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
        answer = await self.post({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers)
        assert "result" in answer, answer
        return answer["result"]

    def close(self):
        if self._streams:
            self._streams[1].close()


def calling(tools, revision=LEGACY):
    async def call(connection):
        number = next(_numbers)
        result = await connection.rpc(
            "tools/call", revision, name=tools[number % len(tools)], arguments={"text": f"n{number}."}
        )
        assert not result.get("isError"), result
        assert f"n{number}." in result["content"][0]["text"], result

    return call


def invoking(skills, *, idempotent=False):
    """Skillyard's REST route, for comparison."""

    async def invoke(connection):
        number = next(_numbers)
        sent = {"text": f"n{number}."}
        answer = await connection.post(
            {"arguments": sent},
            {"Idempotency-Key": uuid4()} if idempotent else {},
            f"/api/v1/skills/{skills[number % len(skills)]}/invoke",
        )
        assert answer.get("result") == sent, answer

    return invoke


def listing(count):
    async def list_all(connection):
        page = await connection.rpc("tools/list")
        found = len(page["tools"])
        while page.get("nextCursor"):
            page = await connection.rpc("tools/list", cursor=page["nextCursor"])
            found += len(page["tools"])
        assert found == count, found

    return list_all


@dataclass
class Run:
    seconds: float
    ms: list

    @property
    def rate(self):
        return len(self.ms) / self.seconds

    @property
    def median(self):
        return median(self.ms)

    def __str__(self):
        return f"{self.rate:.0f}/s, median {self.median:.1f} ms, p95 {quantiles(self.ms, n=20)[-1]:.1f} ms"


def run(url, key, act, clients, seconds):
    """Each client sends its next request when it has the last answer, and sends one at least."""

    async def client(times, end):
        connection = Connection(url, key)
        while True:
            began = time.perf_counter()
            await act(connection)
            times.append((time.perf_counter() - began) * 1000)
            if time.perf_counter() >= end:
                return connection.close()

    async def all_clients():
        times, began = [], time.perf_counter()
        await asyncio.gather(*(client(times, began + seconds) for _ in range(clients)))
        return Run(time.perf_counter() - began, times)

    return asyncio.run(all_clients())


if __name__ == "__main__":
    url, key, tool, clients, seconds = [*sys.argv[1:], *["16", "10"][len(sys.argv) - 4 :]]
    print(run(url, key, calling([tool]), int(clients), float(seconds)))
