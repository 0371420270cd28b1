"""The data folder, and the keys that the first start generates in it."""

import base64
import json
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


class SetupError(SystemExit):
    """Ends the program with one line that the operator can act on."""

    def __init__(self, message: str) -> None:
        super().__init__(f"skillyard: {message}")


def data_dir() -> Path:
    name = "skillyard-demo" if os.environ.get("SKILLYARD_DEMO") else "skillyard"
    path = Path(os.environ.get("SKILLYARD_DATA_DIR") or platformdirs.user_data_dir(name)).absolute()
    try:
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise SetupError(
            f"cannot write to the data folder {path} ({error.strerror}). Set SKILLYARD_DATA_DIR."
        ) from None
    return path


def generated_key(folder: Path, name: str) -> str:
    path = folder / "keys.json"
    try:
        if not path.exists():
            fresh = {
                key: base64.urlsafe_b64encode(secrets.token_bytes(size)).decode()
                for key, size in _SIZES.items()
            }
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
                json.dump(fresh, draft)
                draft.flush()
                os.fsync(draft.fileno())
                # A link appears whole or not at all, and fails if another process was first.
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        return json.loads(path.read_text())[name]
    except (OSError, ValueError, KeyError) as error:
        raise SetupError(f"cannot read the keys in {path} ({error}).") from None


_SIZES = {"secret_key": 48, "encryption_key": 32}
