import torch
from common import cp, rng, same

data = rng.normal(size=(8, 3))
x, weights = cp.asarray(data), cp.zeros(3)
features, parameters = torch.from_dlpack(x), torch.from_dlpack(weights).requires_grad_()
x *= 2  # PyTorch sees what frit writes, and frit what PyTorch's optimizer does.
(features @ parameters).sum().backward()
torch.optim.SGD([parameters], lr=1).step()
same(weights, -2 * data.sum(axis=0))
same(cp.from_dlpack(features.T.tanh()) + 1, cp.tanh(x.T).get() + 1)
