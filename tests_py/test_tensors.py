"""Tensors in host memory are read in place, and results come back as the caller's type."""

import sys

import numpy as np
import pytest

import ndfold as nf
from fresh import run
from ndfold import _tensors

pytestmark = pytest.mark.host_only


class Exported:
    """The least that a library can offer: DLPack, and a namespace to take results back."""

    def __init__(self, values):
        self.values = np.from_dlpack(values)

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return 1, 0

    def __array_namespace__(self):
        return self

    def from_dlpack(self, values):
        return Exported(values)


def test_any_producer_of_dlpack():
    a = Exported(np.array([[3.0, 1.0], [2.0, 8.0]]).T)
    assert nf.argmax(a, 0).values.tolist() == [0, 1]
    assert nf.sum(a).values == 14
    assert nf.top_k(a, 1).indices.values.tolist() == [[0], [1]]
    assert nf.fuse(lambda x, y: nf.max(x * y, 1))(a, np.array([1, 2])).values.tolist() == [4, 16]
    out = Exported(np.zeros(2))
    assert nf.min(a, 1, out) is out
    assert out.values.tolist() == [2, 1]


@pytest.mark.parametrize("name", ["bool", "uint8", "int64", "float16", "bfloat16", "float32", "complex64"])
def test_pytorch(name, tmp_path):
    torch = pytest.importorskip("torch")
    torch.save(torch.tensor([[0, 3, 1], [4, 0, 2]]).to(getattr(torch, name)), tmp_path / "weights.pt")
    a = torch.load(tmp_path / "weights.pt").T
    assert _tensors.view(a).ctypes.data == a.data_ptr()
    torch.testing.assert_close(nf.sum(a, 0), a.sum(0), check_dtype=name != "uint8")
    torch.testing.assert_close(nf.multiply(a, a), a * a)
    torch.testing.assert_close(nf.argmin(a), torch.tensor(0))
    if name != "complex64":
        torch.testing.assert_close(nf.top_k(a[:2], 1).values, a[[0, 1], [1, 0]][:, None])


def test_pytorch_lazy_views_and_gradients():
    torch = pytest.importorskip("torch")
    z = torch.tensor([1 + 2j, 3 + 4j])
    assert nf.sum(z.conj()) == 4 - 6j
    assert z.conj().imag.is_neg()
    assert nf.max(z.conj().imag) == -2
    weights = torch.nn.Parameter(torch.ones(1000, dtype=torch.bfloat16))
    total = nf.sum(weights * 1)
    assert (total.item(), total.dtype, total.requires_grad) == (1000, torch.bfloat16, False)
    assert (
        nf.sum(weights, dtype=torch.float64).dtype == nf.astype(weights, torch.float64).dtype == torch.float64
    )
    assert nf.mean([weights, weights]) == 1
    assert (nf.sum(np.ones(2), dtype=torch.half).dtype, nf.dtype_info(torch.half).max) == ("f2", 65504)
    out = torch.zeros(2)
    assert nf.abs(torch.tensor([-1.0, 2.0]), out=out) is out
    assert (out.tolist(), out._version) == ([1, 2], 1)
    with pytest.raises(TypeError, match="changed after"):
        nf.fuse(lambda x: (x * out, out.zero_()))(np.ones(2))
    with pytest.raises(ValueError, match="gradient"):
        nf.abs(weights, out=weights)
    with pytest.raises(TypeError, match="meta"):
        nf.sum(torch.ones(2, device="meta"))


@pytest.mark.parametrize("name", ["int32", "bfloat16", "float32"])
def test_jax(name):
    jax = pytest.importorskip("jax")
    a = jax.numpy.array([[2**30, 2**30, 1], [4, 0, 2]], name)
    assert _tensors.view(a).ctypes.data == a.unsafe_buffer_pointer()
    total, best = nf.sum(a[:, :2], 1), nf.top_k(a, 1)
    assert all(isinstance(result, jax.Array) for result in (total, *best, nf.max(a)))
    assert (total.tolist(), best.indices.tolist(), best.values.dtype) == ([2**31, 4], [[0], [0]], a.dtype)
    with pytest.raises(TypeError, match="immutable"):
        nf.max(a, 1, total)
    with pytest.raises(TypeError, match="under JAX's jit"):
        jax.jit(nf.sum)(a)


def test_bfloat16_by_name_before_its_module_is_imported():
    script = "import numpy as np, ndfold as nf; print(nf.sum(np.ones(2), dtype='bfloat16').dtype)"
    assert run(sys.executable, "-c", script).strip() == "bfloat16"


def test_numpy_scalars_are_no_tensors():
    """They have `__dlpack__` in the newest NumPy."""
    assert type(nf.sum(np.float32(1))) is type(nf.add([1], np.float32(1), dtype="f4")[0]) is np.float32
