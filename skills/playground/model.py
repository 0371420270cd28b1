"""The chat model, behind an OpenAI-compatible API."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.translation import gettext as _

from skills.core import jsontext
from skills.core.outbound import trusted
from skills.core.redaction import Redactor
from skills.core.turns import release_connection
from skillyard_client.dialects import OPENAI, Reply
from skillyard_client.loop import Question
from skillyard_client.models import openai_request

if TYPE_CHECKING:
    from openai import OpenAI

_TIMEOUT_SECONDS = 90


class ModelFailure(Exception):
    """The message is for the person who is chatting."""


def name() -> str:
    """Empty when no model is set up."""
    return settings.CHAT_MODEL if settings.CHAT_URL else ""


@lru_cache(maxsize=1)
def _client(url: str, key: str) -> "OpenAI":
    # Imported late, because it takes a second and most processes never chat.
    import openai

    return openai.OpenAI(
        base_url=url,
        # Without a key the SDK would send OPENAI_API_KEY, which was not meant for this server.
        api_key=key or "none",
        timeout=openai.Timeout(_TIMEOUT_SECONDS, connect=5),
        max_retries=1,
        http_client=openai.DefaultHttpxClient(verify=trusted()),
    )


def ask(question: Question, tools: list[dict[str, Any]]) -> Reply:
    import openai

    request = {"model": name(), **openai_request(question, tools)}
    release_connection()
    completions = _client(settings.CHAT_URL, settings.CHAT_KEY).chat.completions
    try:
        # Raw, because the SDK does not check an answer against its own types.
        body = completions.with_raw_response.create(**request).content
    except openai.APITimeoutError:
        raise ModelFailure(_("The model did not answer in time.")) from None
    except openai.APIStatusError as error:
        words = {"status": error.status_code, "text": _excerpt(error)}
        raise ModelFailure(_("The model's server answered %(status)d: %(text)s") % words) from None
    except openai.OpenAIError:
        raise ModelFailure(_("The model's server could not be reached. Check SKILLYARD_CHAT_URL.")) from None
    try:
        return _read(jsontext.loads(body, lenient=True)["choices"][0])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelFailure(_("The model's server did not answer with a chat completion.")) from None


def _excerpt(error: Any) -> str:
    said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.response.text
    redactor = Redactor()
    redactor.add(settings.CHAT_KEY)
    return jsontext.storable(redactor.text(str(said)), 300)


def _read(choice: dict[str, Any]) -> Reply:
    reply = OPENAI.read({"choices": [choice]})
    return replace(reply, calls=[replace(c, name=jsontext.storable(c.name, 256)) for c in reply.calls])
