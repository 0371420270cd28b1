"""When a skill is close enough to a request, or to another skill. `docs/routing.md` has the measurements."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from skills.routing.meaning import embedder
from skills.routing.ranking.index import Hit, Index
from skills.routing.ranking.texts import Request

# Absolute, not by rank: the nearest of two unrelated skills is still unrelated.
OVERLAP_BY_MEANING, OVERLAP_BY_WORDS = 0.9, 0.4
# The bar rises with the number of skills, since the best of many is close by chance.
_MATCH, _PER_E_FOLD, _SHARED_WORDS = 0.17, 0.03, 0.6
# The model puts any two texts close together. What these have in common is taken off first.
_UNRELATED = (
    "Book a table at a restaurant",
    "Translate a document into another language",
    "Calculate the monthly payment of a loan",
    "List the running virtual machines",
    "Find a doctor and make an appointment",
    "Generate an image from a description",
    "Report the score of a football match",
    "Search academic papers by topic",
    "Dim the lights in a room",
    "What should I cook tonight?",
    "Can you remind me to call the landlord?",
    "How far is the airport from here?",
    "Please rename these files by date.",
    "I would like to learn to play the guitar.",
    "Tell me about the history of Rome.",
    "Thanks, that is all for now.",
    *("预订明天的火车票", "统计本月的销售额", "给团队发送一条通知", "检测土壤的湿度"),
    *("推荐几部好看的电影", "帮我查一下这个词的意思", "我想给孩子报一个游泳班", "你好，请问你是谁？"),
)


def is_calibrated() -> bool:
    """Cosines of another model have another scale, so with one, words decide."""
    model = embedder.current()
    return model is not None and model.is_calibrated


@cache
def common_part(model: embedder.Embedder) -> np.ndarray:
    return model.embed(_UNRELATED).mean(axis=0)


def is_match(index: Index, request: Request, hits: Sequence[Hit], among: int) -> bool:
    """Whether one of the first results, out of `among` skills, is plausible."""
    model = embedder.current()
    for hit in hits[:3]:
        shared = index.words.shared(request.words, hit.row)
        share = shared / (len(request.words) + 2)
        if not (model and model.is_calibrated and index.semantic and request.vector is not None):
            closeness, bar = share, 0.05
        else:
            centred = np.vstack([request.vector, index.semantic.vectors_of(hit.row)]) - common_part(model)
            centred /= np.linalg.norm(centred, axis=1, keepdims=True)
            closeness = (centred[1:] @ centred[0]).max() + _SHARED_WORDS * share
            bar = _MATCH + _PER_E_FOLD * math.log(among)
        if closeness >= bar:
            return True
    return False
