"""A trained model on arrays in place of tables: in this process, or as an ONNX graph.

`program/` restates all that `predict` does around a network as one JAX function. `values.py` compiles that function,
and `onnx/` translates it, so neither knows any network's layers.
"""
