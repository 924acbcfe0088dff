"""A transformer's matrix products in 8-bit integers, which x86 processors do twice as fast as floats.

Each token has a scale of its own and integer sums are exact, so a text's vector does not depend on its batch.
torch's own dynamic quantisation takes one scale for the whole batch.
"""

import platform
from typing import Any

import numpy as np
import torch

from textsim.kernels.arrays import Floats
from textsim.kernels.compiled import kernel

_ZERO = 128  # The byte that stands for 0, since oneDNN takes its inputs unsigned.


def quantise(model: torch.nn.Module) -> None:
    """Make the linear layers compute in integers, where the machine gains by it. Their float weights stay in place."""
    if platform.machine().lower() in ("x86_64", "amd64") and hasattr(torch.ops.onednn, "qlinear_pointwise"):
        for layer in model.modules():
            if type(layer) is torch.nn.Linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
                layer.forward = _IntegerProduct(layer)  # type: ignore[method-assign]


class _IntegerProduct:
    def __init__(self, layer: torch.nn.Linear) -> None:
        weights, scales = _to_bytes(layer.weight.detach().contiguous().numpy())
        signed = torch.from_numpy((weights ^ _ZERO).view(np.int8))
        packed = torch.ops.onednn.qlinear_prepack(signed, None)
        self._weights = packed, torch.from_numpy(scales), torch.zeros(len(scales), dtype=torch.int64)
        self._bias = np.zeros(len(scales), np.float32) if layer.bias is None else layer.bias.detach().numpy()

    def __call__(self, input: torch.Tensor) -> Any:
        rows, scales = _to_bytes(input.detach().reshape(-1, input.shape[-1]).contiguous().numpy())
        output = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(rows), 1.0, _ZERO, *self._weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        _scale_and_shift(output.numpy(), scales, self._bias)
        return output.reshape(*input.shape[:-1], -1)


@kernel
def _to_bytes(matrix: Floats) -> tuple[np.ndarray, Floats]:
    """Bytes and a scale for each row, so that a row is about `(bytes - _ZERO) * scale`."""
    rows, scales = np.empty(matrix.shape, np.uint8), np.empty(len(matrix), np.float32)
    # Without the sign, floats order as their bits do, and a maximum of integers compiles to vector instructions.
    bits, largest = matrix.view(np.int32), scales.view(np.int32)
    for i in range(len(matrix)):
        most = np.int32(0)
        for k in range(matrix.shape[1]):
            most = max(most, np.int32(bits[i, k] & 0x7FFFFFFF))
        largest[i] = most
        scales[i] = max(scales[i], 1e-20) / 127
        factor = np.float32(1) / scales[i]
        for k in range(matrix.shape[1]):
            rows[i, k] = np.int32(matrix[i, k] * factor + np.float32(_ZERO + 0.5))
    return rows, scales


@kernel
def _scale_and_shift(matrix: Floats, scales: Floats, bias: Floats) -> None:
    for i in range(len(matrix)):
        scale = scales[i]
        for k in range(len(bias)):
            matrix[i, k] = matrix[i, k] * scale + bias[k]
