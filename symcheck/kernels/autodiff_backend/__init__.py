"""PyTorch and JAX code, which the library's own autodiff, batching and compiler go through."""
