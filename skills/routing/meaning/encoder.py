"""A ModernBERT sentence encoder with CLS pooling, in NumPy."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

FILES = ("config.json", "tokenizer.json", "model.safetensors")
# What a skill does, or a user wants, is said early. The cost of the rest grows with its square.
MAX_TOKENS = 256
_BATCH_TOKENS = 512


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        if (self._config["model_type"], self._config["hidden_activation"]) != ("modernbert", "silu"):
            raise ValueError("only ModernBERT models with SiLU run here")
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        del tokenizer
        stored = _tensors(folder / "model.safetensors")
        # Most of the model is this table, and a text needs a few rows of it, so it stays on disk.
        self._table = stored.pop("embeddings.tok_embeddings.weight")
        self._weights = {name: np.ascontiguousarray(_floats(tensor).T) for name, tensor in stored.items()}
        size = self._config["hidden_size"] // self._config["num_attention_heads"]
        places = np.arange(MAX_TOKENS)
        self._rotations = {}
        for reach in ("global", "local"):
            angles = places[:, None] / self._config[f"{reach}_rope_theta"] ** (np.arange(0, size, 2) / size)
            self._rotations[reach] = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        is_far = np.abs(places[:, None] - places) > self._config["local_attention"] // 2
        self._window = np.where(is_far, -np.inf, 0).astype(np.float32)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One unit vector per text."""
        vectors, batch, tokens = [], [], 0
        for number, text in enumerate(texts, 1):
            batch.append(self._tokenizer.encode(text[: MAX_TOKENS * 12]).ids)
            tokens += len(batch[-1])
            if tokens >= _BATCH_TOKENS or number == len(texts):
                vectors.append(self._forward(batch))
                batch, tokens = [], 0
        stacked = np.concatenate(vectors)
        return stacked / np.linalg.norm(stacked, axis=1, keepdims=True)

    def _forward(self, batch: list[list[int]]) -> np.ndarray:
        # The texts stand end to end with no padding. Only attention tells them apart.
        ends = np.cumsum([len(ids) for ids in batch])
        starts = np.concatenate([[0], ends[:-1]])
        places = np.concatenate([np.arange(len(ids)) for ids in batch])
        state = self._norm(_floats(self._table[np.concatenate(batch)]), "embeddings.norm")
        layers = self._config["num_hidden_layers"]
        for number in range(layers):
            layer = f"layers.{number}"
            is_local = number % self._config["global_attn_every_n_layers"] != 0
            normed = self._norm(state, f"{layer}.attn_norm") if number else state
            mixed = self._attend(
                normed @ self._weights[f"{layer}.attn.Wqkv.weight"], places, starts, ends, is_local
            )
            if number == layers - 1:
                state, mixed = state[starts], mixed[starts]
            state = state + mixed @ self._weights[f"{layer}.attn.Wo.weight"]
            wide = self._norm(state, f"{layer}.mlp_norm") @ self._weights[f"{layer}.mlp.Wi.weight"]
            signal, gate = np.split(wide, 2, axis=1)
            # SiLU through tanh, which cannot overflow.
            half = signal * 0.5
            state += ((np.tanh(half) + 1) * half * gate) @ self._weights[f"{layer}.mlp.Wo.weight"]
        return self._norm(state, "final_norm")

    def _attend(
        self, qkv: np.ndarray, places: np.ndarray, starts: np.ndarray, ends: np.ndarray, is_local: bool
    ) -> np.ndarray:
        split = qkv.reshape(len(qkv), 3, self._config["num_attention_heads"], -1).transpose(1, 2, 0, 3)
        cos, sin = (table[places] for table in self._rotations["local" if is_local else "global"])
        low, high = np.split(split[:2], 2, axis=-1)
        queries, keys = np.concatenate([low * cos - high * sin, high * cos + low * sin], axis=-1)
        queries *= queries.shape[-1] ** -0.5
        mixed = []
        for start, end in zip(starts, ends, strict=True):
            scores = queries[:, start:end] @ keys[:, start:end].transpose(0, 2, 1)
            if is_local:
                scores += self._window[: end - start, : end - start]
            shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
            mixed.append(shares @ split[2, :, start:end] / shares.sum(axis=-1, keepdims=True))
        return np.concatenate(mixed, axis=1).transpose(1, 0, 2).reshape(len(qkv), -1)

    def _norm(self, state: np.ndarray, name: str) -> np.ndarray:
        centred = state - state.mean(axis=1, keepdims=True)
        spread = np.sqrt((centred * centred).mean(axis=1, keepdims=True) + self._config["norm_eps"])
        return centred / spread * self._weights[f"{name}.weight"]


def _tensors(path: Path) -> dict[str, np.ndarray]:
    """Mapped from a safetensors file. Its own library cannot hand NumPy bfloat16."""
    raw = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    return {
        name: np.asarray(raw[start:][slice(*entry["data_offsets"])])
        .view({"BF16": np.uint16, "F32": np.float32}[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in json.loads(raw[8:start].tobytes()).items()
        if name != "__metadata__"
    }


def _floats(tensor: np.ndarray) -> np.ndarray:
    """A bfloat16 is the upper half of a float32."""
    return (tensor.astype(np.uint32) << 16).view(np.float32) if tensor.dtype == np.uint16 else tensor
