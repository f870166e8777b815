"""Transformer layers, for SPECTRE and the IR transformer alike."""

from typing import Literal

from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

Norm = Literal["pre", "post"]
"""Named by what they do: "pre" normalises a sublayer's input, "post" its sum with that input."""
MUON_MATRICES = ("query.weight", "pair.weight", "out.weight", "up.weight", "down.weight")


def mask_of(visible: Tensor) -> Tensor:
    """To add to attention's scores, which compiles to quicker code than choosing among them."""
    return (visible.float() - 1) * 1e9


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.pair = nn.Linear(width, 2 * width)

    def remember(self, x: Tensor) -> Tensor:
        """[batch, length, width] to the keys and values: [2, batch, heads, length, head width]."""
        return self.pair(x).unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)

    def forward(self, x: Tensor, memory: Tensor, mask: Tensor | None = None) -> Tensor:
        """`mask` is what `mask_of` gives."""
        queries = self.query(x).unflatten(2, (self.heads, -1)).transpose(1, 2)
        if x.is_cuda:
            heard = scaled_dot_product_attention(queries, memory[0], memory[1], mask)
        else:
            # On a CPU, the fused operator's gradient takes seven times as long in half precision.
            scores = queries @ memory[0].transpose(2, 3) * queries.shape[-1] ** -0.5
            scores = scores if mask is None else scores + mask.to(scores.dtype)
            heard = scores.softmax(-1) @ memory[1]
        return self.out(heard.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    """With `gated`, a GEGLU; otherwise one ReLU layer."""

    def __init__(self, width: int, hidden: int, gated: bool) -> None:
        super().__init__()
        self.gated = gated
        self.up, self.down = nn.Linear(width, hidden * (1 + gated)), nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        if not self.gated:
            return self.down(self.up(x).relu())
        gate, value = self.up(x).chunk(2, -1)
        return self.down(gelu(gate) * value)


class Residual(nn.Module):
    """The norm and the dropout around one sublayer."""

    def __init__(self, width: int, norm: Norm, dropout: float) -> None:
        super().__init__()
        self.before, self.norm, self.dropout = norm == "pre", nn.LayerNorm(width), dropout

    def enter(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.before else x

    def leave(self, x: Tensor, change: Tensor) -> Tensor:
        if self.dropout and self.training:
            change = nn.functional.dropout(change, self.dropout)
        return x + change if self.before else self.norm(x + change)


class EncoderLayer(nn.Module):
    def __init__(
        self, width: int, heads: int, hidden: int, gated: bool, norm: Norm, dropout: float
    ) -> None:
        super().__init__()
        self.attention, self.feed = Attention(width, heads), FeedForward(width, hidden, gated)
        self.first, self.last = Residual(width, norm, dropout), Residual(width, norm, dropout)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        entered = self.first.enter(x)
        x = self.first.leave(x, self.attention(entered, self.attention.remember(entered), mask))
        return self.last.leave(x, self.feed(self.last.enter(x)))
