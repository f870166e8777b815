"""The small regressions behind the scorer, and the file that keeps their weights."""

import json

import numpy as np
import torch

from molsleuth.score import fitted

MISLABELLED = 0.01


def store(group, names, values):
    stored = json.loads(fitted.WEIGHTS_FILE.read_text())
    stored[group] = {
        name: round(float(value), 3) for name, value in zip(names, values, strict=True)
    }
    fitted.WEIGHTS_FILE.write_text(json.dumps(stored, indent=1) + "\n")
    fitted.forget()
    print(group, stored[group], flush=True)


def minimise(loss, start):
    weights = torch.tensor(np.array(start, float), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=150, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        (value := loss(weights)).backward()
        return value

    optimizer.step(closure)
    return weights.detach()


def padded(arrays, fill=0.0):
    return torch.nn.utils.rnn.pad_sequence([torch.tensor(a) for a in arrays], True, fill).double()


def fit_ranking(tallies, answers, counts, start, stiffness=2.0, lowest=0.02):
    """Weights, none below `lowest`, that give each query's answer the least cost."""
    terms, absent = padded(tallies), padded([np.zeros(len(t)) for t in tallies], 1e4)
    answers, counts, start = (torch.tensor(np.array(x)) for x in (answers, counts, start))

    def loss(root):
        weights = lowest + root**2
        chances = torch.softmax(-terms @ weights - absent, 1).gather(1, answers[:, None])[:, 0]
        surprise = -torch.log((1 - MISLABELLED) * chances + MISLABELLED / 50) @ counts.double()
        return (surprise + stiffness * ((weights - start) ** 2 / (0.5 + start**2)).sum()) / len(
            terms
        )

    weights = lowest + minimise(loss, (start - lowest).clamp(min=0.02).sqrt()) ** 2
    right = ((terms @ weights + absent).argmin(1) == answers).double()
    print(f"  the answer comes first in {right @ counts.double() / counts.sum():.3f}")
    return weights.numpy()


def table_of(circumstances):
    names = sorted({name for own in circumstances for name in own})
    return names, torch.tensor(
        [[own.get(name, 0.0) for name in names] for own in circumstances]
    ).double()


def fit_confidence(task, samples):
    """A sample is falling scores, circumstances, the answer's rank or None, and a count."""
    scores, circumstances, ranks, counts = zip(*samples, strict=True)
    names, table = table_of(circumstances)
    gaps, counts = padded([own - own[0] for own in scores], -1e4), torch.tensor(counts).double()
    absent = torch.tensor([rank is None for rank in ranks])
    ranks = torch.tensor([rank or 0 for rank in ranks])
    # Sharpness may not depend on the leads, which it multiplies.
    sharpens = torch.tensor(["lead" not in name for name in names])

    def loss(weights):
        sharpness = (table @ (weights[0] * sharpens)).clamp(-3, 1).exp()
        shares = torch.log_softmax(sharpness[:, None] * gaps, 1).gather(1, ranks[:, None])[:, 0]
        odds = table @ weights[1]
        found = torch.log(shares.exp() + 1e-4) - torch.nn.functional.softplus(odds)
        surprise = -torch.where(absent, -torch.nn.functional.softplus(-odds), found) @ counts
        return (
            surprise + 8 * weights[0].square().sum() + 0.3 * weights[1].square().sum()
        ) / counts.sum()

    weights = minimise(loss, np.zeros((2, len(names))))
    store(f"sharpness {task}", names, weights[0] * sharpens)
    store(f"absence {task}", names, weights[1])
