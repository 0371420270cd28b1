"""Conversations. They hold whole results, so each is encrypted, private to its owner, and short-lived."""

import secrets
from dataclasses import asdict, dataclass, field
from datetime import timedelta

from cryptography.fernet import InvalidToken
from django.contrib.sessions.models import Session
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from skills.access.models import Principal
from skills.core import sealing
from skills.core.errors import NotFound
from skills.core.turns import writing
from skillyard_client.loop import Turn as Turn

KEPT = timedelta(hours=24)


@dataclass
class Conversation:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    turns: list[Turn] = field(default_factory=list)

    @property
    def session(self) -> str:
        return f"playground-{self.id}"


def get(actor: Principal, id: str) -> Conversation:
    if turns := _turns(_key(actor, id)):
        return Conversation(id, turns)
    raise NotFound(_("You have no such conversation. Each is kept for a day after its last turn."))


def add(actor: Principal, conversation: Conversation, turn: Turn) -> None:
    key = _key(actor, conversation.id)
    with writing():
        # Read again, because another tab may have added a turn meanwhile.
        list(Session.objects.filter(pk=key).select_for_update().values_list("pk"))
        conversation.turns = [*_turns(key), turn]
        Session(key, sealing.seal([asdict(t) for t in conversation.turns]), timezone.now() + KEPT).save()


def _key(actor: Principal, id: str) -> str:
    # The rows live among the sign-in sessions, which are erased once they expire.
    return salted_hmac("conversation", f"{actor.pk}:{id}", algorithm="sha256").hexdigest()[:40]


def _turns(key: str) -> list[Turn]:
    row = Session.objects.filter(pk=key, expire_date__gt=timezone.now()).first()
    try:
        return [Turn(**turn) for turn in sealing.unseal(row.session_data)] if row else []
    except InvalidToken:
        return []
