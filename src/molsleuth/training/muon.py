"""Muon in single precision: PyTorch's works in bfloat16, 20 times slower on most laptops."""

from typing import Any

import torch
from torch import Tensor


class SingleMuon(torch.optim.Muon):
    """As its parent with Nesterov momentum and `adjust_lr_fn="match_rms_adamw"`."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        if closure:
            closure()
        for group in self.param_groups:
            for weights in (own for own in group["params"] if own.grad is not None):
                mean = self.state[weights].setdefault("momentum_buffer", torch.zeros_like(weights))
                mean.lerp_(weights.grad, 1 - group["momentum"])
                update = _orthogonal(weights.grad.lerp(mean, group["momentum"]), group)
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(update, alpha=0.2 * group["lr"] * max(weights.shape) ** 0.5)


def _orthogonal(matrix: Tensor, group: dict[str, Any]) -> Tensor:
    """Newton-Schulz iterations bring all singular values near to 1."""
    if len(matrix) > len(matrix.T):
        return _orthogonal(matrix.T, group).T
    (a, b, c), x = group["ns_coefficients"], matrix / matrix.norm().clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x
