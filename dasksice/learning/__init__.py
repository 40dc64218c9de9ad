"""Level weights, support vector machines and model selection, on kernels alone."""
