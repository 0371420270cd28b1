"""Log lines as JSON."""

import json
import logging
from datetime import UTC, datetime

from skills.core import tracing


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "call_id": tracing.current_call.get(),
            "exception": self.formatException(record.exc_info) if record.exc_info else "",
            **getattr(record, "facts", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value != ""}, default=str)
