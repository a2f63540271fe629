"""Trains a small network in PyTorch, whose layer and loss are generated from their formulas.

The task is to tell three interleaved spirals apart. Needs the extra `torch`.
"""

import torch
from sympy import erf, log, sqrt, symbols

from symcheck import kernel, tabulate, tensor

n, d, h = symbols("n d h", integer=True, positive=True)
X, W, b, gain = tensor("X", n, d), tensor("W", d, h), tensor("b", h), tensor("gain", h)
scores, label = tensor("scores", n, h), tensor("label", n, integer=True)

Z = X @ W + b.broadcast_to(n, h)
size = ((Z**2).mean(-1, keepdims=True) + 1e-5).map(sqrt).broadcast_to(n, h)
normalised = Z / size * gain.broadcast_to(n, h)
layer = kernel(
    normalised.map(lambda z: z * (1 + erf(z / sqrt(2))) / 2), [X, W, b, gain], backend="torch"
)
cross_entropy = kernel(
    tabulate(lambda i: -log(scores.softmax()[i, label[i]]), n).mean(),
    [scores, label],
    backend="torch",
)


class Layer(torch.nn.Module):
    """An affine map, RMS normalisation and GELU."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.W = torch.nn.Parameter(torch.randn(inputs, outputs) / inputs**0.5)
        self.b = torch.nn.Parameter(torch.randn(outputs) / 2)
        self.gain = torch.nn.Parameter(torch.ones(outputs))

    def forward(self, X):
        return layer(X, self.W, self.b, self.gain)


def spirals(count):
    labels, radius = torch.arange(count) % 3, 0.1 + torch.rand(count)
    angle = 6 * radius + 2 * torch.pi / 3 * labels + 0.2 * torch.randn(count)
    return radius[:, None] * torch.stack([angle.cos(), angle.sin()], 1), labels


torch.manual_seed(0)
points, labels = spirals(600)
model = torch.nn.Sequential(Layer(2, 32), Layer(32, 32), torch.nn.Linear(32, 3))
optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
for step in range(201):
    optimiser.zero_grad()
    loss = cross_entropy(model(points), labels)
    loss.backward()
    optimiser.step()
    if step % 50 == 0:
        print(f"step {step:3}: loss {loss.item():.4f}")

points, labels = spirals(3000)
accuracy = (model(points).argmax(1) == labels).float().mean().item()
print(f"accuracy on new points: {accuracy:.1%}")
