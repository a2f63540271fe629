"""The computation graph: tensors in index notation, their algebra, rewrites and derivatives."""
