"""Load Hugging Face models for training, and choose where and how precisely they run."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from tutorlens.core.errors import TutorlensError
from tutorlens.features.encoders import hub

_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory")
_SMALL_FILES = ("model*.index.json", "*token*.json", "vocab.*", "merges.txt", "*.model")


def fetch(name: str, revision: str = "") -> tuple[Path, str | None]:
    """DeBERTa-v3 publishes its weights only in PyTorch's own format, which transformers reads as weights only."""
    choices = ("model*.safetensors", "config.json"), ("pytorch_model.bin", "config.json")
    return hub.locate(name, revision or None, *choices, wanted=_SMALL_FILES)


def load(kind: str, folder: Path, **options: Any) -> Any:
    """`kind` is the name of a transformers Auto class."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if kind.startswith("AutoModel"):
        options["dtype"] = torch.float32  # not the checkpoint's own, which may be half precision
    try:
        return getattr(transformers, kind).from_pretrained(folder, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise TutorlensError(f"{folder}: is not a model that transformers can load ({cause}).") from error


def choose_device(wanted: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    name = next(name for name, present in available.items() if present) if wanted == "auto" else wanted
    if not available[name]:
        raise TutorlensError(f"PyTorch finds no {name} device here. Use --set device=auto.")
    return torch.device(name)


def choose_precision(wanted: str, device: torch.device, config: object = None) -> torch.dtype:
    """Mixed precision where the hardware has it: on CUDA, and on CPUs with bfloat16 instructions."""
    if getattr(config, "model_type", None) == "deberta":  # version 1, whose attention mask overflows
        if wanted not in ("auto", "fp32"):
            raise TutorlensError("the first DeBERTa overflows in mixed precision. Use --set precision=fp32.")
        return torch.float32
    if wanted != "auto":
        return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[wanted]
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    is_quicker = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if is_quicker else torch.float32


@contextmanager
def running_on(device: torch.device) -> Iterator[None]:
    """With CUDA's deterministic kernels, so that one seed gives one model, and advice if memory runs out."""
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    try:
        yield
    except RuntimeError as error:
        # MPS and the CPU raise no error of their own kind.
        if not isinstance(error, torch.OutOfMemoryError) and not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise TutorlensError(
            f"the {device.type} device ran out of memory. Lower batch_size or max_length, as in --set batch_size=4."
        ) from None
    finally:
        if device.type == "cuda":
            torch.use_deterministic_algorithms(was_deterministic)


def autocast(device: torch.device, precision: torch.dtype) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, precision if precision != torch.float32 else None, precision != torch.float32)
