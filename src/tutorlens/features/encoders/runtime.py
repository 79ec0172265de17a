"""Run ONNX models one text at a time on several threads.

With no padding and no shared batch, a text's result can't depend on its neighbours.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import onnxruntime

Item = TypeVar("Item")
Output = TypeVar("Output")


def _options() -> onnxruntime.SessionOptions:
    onnxruntime.disable_telemetry_events()  # for Windows' tracing, which ignores ORT_DISABLE_TELEMETRY
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of text
    options.log_severity_level = 3
    return options


def open_session(model: str | bytes) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(model, _options(), providers=["CPUExecutionProvider"])


def in_parallel(function: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """OMP_NUM_THREADS, which Ray sets for its workers, limits the threads."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    pool = ThreadPoolExecutor(int(limit) if limit.isdecimal() and int(limit) else min(8, os.cpu_count() or 1))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)
