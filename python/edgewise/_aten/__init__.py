"""PyTorch's functions as ops of the tracer, by way of the ATen ops that they call."""
