"""Give a model the skills of a Skillyard gateway, and run its calls. Needs only httpx2."""

from skillyard_client.client import Chat, ModelError, Skillyard
from skillyard_client.gateway import GatewayError
from skillyard_client.loop import Turn
from skillyard_client.models import AnthropicModel, OpenAIModel
from skillyard_client.toolbox import Toolbox

__all__ = [
    "AnthropicModel",
    "Chat",
    "GatewayError",
    "ModelError",
    "OpenAIModel",
    "Skillyard",
    "Toolbox",
    "Turn",
]
