"""Encryption at rest, with keys of its own so that SECRET_KEY can change without losing data."""

import json
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings

from skills.core import jsontext


@cache
def _fernet(keys: tuple[str, ...]) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])


def seal(value: Any) -> str:
    return _fernet(settings.ENCRYPTION_KEYS).encrypt(jsontext.dumps(value).encode()).decode()


def unseal(token: str) -> Any:
    return json.loads(_fernet(settings.ENCRYPTION_KEYS).decrypt(token))
