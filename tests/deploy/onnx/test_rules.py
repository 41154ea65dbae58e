"""What a new network may use beyond what today's do, against JAX itself."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

pytestmark = pytest.mark.onnx

RNG = np.random.default_rng(0)
KERNEL = np.float32(RNG.normal(size=(3, 4, 2)))
FUNCTIONS = {
    "activations": lambda x: jax.nn.elu(x) + jax.nn.softplus(x) + jax.nn.gelu(x, approximate=False) + jax.nn.silu(x),
    "log softmax": lambda x: jax.nn.logsumexp(x, axis=0) + jax.nn.log_softmax(x),
    "arithmetic": lambda x: jnp.abs(x) ** 1.5 + x**3 + x % 0.7 + jnp.floor(x) + jax.lax.clamp(x[0, 0], x, x[0, 0] + 1),
    "dilated convolution": lambda x: jax.lax.conv_general_dilated(
        x[None], KERNEL, (2,), [(4, 0)], rhs_dilation=(2,), dimension_numbers=("NWC", "WIO", "NWC")
    ),
    "max pooling": lambda x: jax.lax.reduce_window(x, -np.inf, jax.lax.max, (3, 1), (2, 1), "SAME"),
    "sum pooling": lambda x: jax.lax.reduce_window(x, 0.0, jax.lax.add, (2, 2), (2, 1), "VALID"),
    "interpolation": lambda x: jax.image.resize(x, (15, 4), "linear").astype(x.dtype),
    "indexing": lambda x: x[np.array([[0, 5], [2, 2]]), 1:3] + x[np.array([1, 3]), np.array([0, 2])] + x[::-3, :2][:2],
    "a traced start": lambda x: jax.lax.dynamic_slice_in_dim(x, (4 * jnp.abs(x[0, 0])).astype(int), 3),
    "a loop backwards": lambda x: jax.lax.scan(lambda s, row: (s / 2 + row, s), x[0], x, reverse=True)[1],
    "a loop over nothing": lambda x: jax.lax.scan(lambda s, _: (jnp.tanh(s), None), x, length=3)[0],
    "products": lambda x: jnp.einsum("tc,kcf,sc->fts", x, KERNEL, x) + (x[:, :0] @ x[:, :0].T),
    "masks": lambda x: jnp.where(jnp.tril(jnp.ones((7, 4), bool)), jnp.cumsum(x, axis=0), x.prod()),
    "parts": lambda x: jnp.stack(jnp.unstack(jnp.tile(x, (2, 1)), axis=1)[1:]) + jax.checkpoint(jnp.sin)(x[0, 0]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_gives_what_jax_gives(name):
    import onnxruntime

    from foretell.deploy.onnx.signature import Port
    from foretell.deploy.onnx.writing import to_onnx

    batch = np.float32(RNG.normal(size=(3, 7, 4)))
    function = jax.enable_x64(False)(FUNCTIONS[name])
    model = to_onnx(function, [Port("x", (7, 4), "float32")], [Port("y", (), "float32")])
    (given,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": batch})
    assert_allclose(given, jax.jit(jax.vmap(FUNCTIONS[name]))(batch), rtol=1e-4, atol=1e-5)


def test_an_operation_on_a_type_that_onnx_does_not_take_is_refused():
    from foretell.deploy.onnx.graph import UntranslatableError
    from foretell.deploy.onnx.signature import Port
    from foretell.deploy.onnx.writing import to_onnx

    with pytest.raises(UntranslatableError, match="Xor"):
        to_onnx(lambda x: x ^ 1, [Port("x", (2,), "int64")], [Port("y", (2,), "int64")])
