"""What the transports saw of one request. The SDK's errors do not say whether it went out."""

import time
from contextvars import ContextVar
from dataclasses import dataclass

from skills.core.outbound import MAX_RESPONSE_BYTES
from skills.executors.base import Failure


@dataclass
class Exchange:
    deadline: float
    sent: bool = False
    abandoned: bool = False
    # Of the HTTP answer.
    status: int = 0
    retry_after: float | None = None
    had_session: bool = False
    # Set by a transport that knows better than the SDK what went wrong.
    fault: Failure | None = None

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def begin_sending(self) -> bool:
        """Each side writes its own flag and then reads the other's, so nothing goes out unreported."""
        self.sent = True
        return not self.abandoned

    def abandon(self) -> Failure:
        self.abandoned = True
        sent = self.sent
        return Failure("TIMEOUT", "The MCP server did not answer in time.", sent=sent, uncertain=sent)


# The SDK hands the sender's context on to the task that does the sending.
current: ContextVar[Exchange] = ContextVar("mcp_exchange")


def too_large() -> Failure:
    message = f"The MCP server sent more than {MAX_RESPONSE_BYTES >> 20} MiB."
    return Failure("RESULT_TOO_LARGE", message, recoverable=False, uncertain=True)
