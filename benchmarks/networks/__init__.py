"""Networks on edges, written plainly in `@ew.jit`, beside PyTorch."""
