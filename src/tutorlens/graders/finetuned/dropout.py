"""Dropout for a CPU, where drawing PyTorch's own masks is the largest cost after the matrices."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class QuickDropout(nn.Dropout):
    """Each random number gives four units their draws."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.p and values.is_cpu):
            return super().forward(values)
        count = values.numel()
        bits = torch.empty(count // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[:count].view(values.shape)
        is_kept = draws >= round(self.p * _LEVELS) - _LEVELS // 2
        return values * is_kept.to(values.dtype).div_(1 - self.p)


def quicken(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, QuickDropout(child.p))
