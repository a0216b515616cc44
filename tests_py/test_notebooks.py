"""What a notebook's user meets: the tour in a real kernel, help, completion, tables and charts."""

import doctest
import json
import pydoc
import sys

import nbclient
import nbformat
import pytest

import ndfold as nf
from fresh import ROOT, run
from ndfold import bench
from ndfold.bench import __main__ as command
from ndfold.bench.family import Result

pytestmark = pytest.mark.host_only

OPTIONAL = {"dask", "xarray", "pandas", "torch", "jax", "cupy", "matplotlib", "tqdm", "ml_dtypes", "IPython"}
PROBES = [
    "from IPython.core.completer import provisionalcompleter as allowed\n"
    "with allowed(): print([c.text for c in get_ipython().Completer.completions('nf.top_k(x, 3, mo', 17)])",
    "print(get_ipython().object_inspect_text('nf.nanquantile'))",
]


def test_the_tour_runs_in_a_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    notebook.cells += map(nbformat.v4.new_code_cell, PROBES)
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [kind for output in outputs for kind in output.get("data", {})]
    assert (shown.count("image/png"), shown.count("text/html")) == (4, 2)
    printed = "".join(output.text for output in outputs if output.get("name") == "stdout")
    for expected in ["10/10", "mode=", "Signature:", "keepdims", ">>> nf.nanquantile"]:
        assert expected in printed


def test_help_shows_each_function_with_its_signature():
    text = pydoc.render_doc(nf, renderer=pydoc.plaintext)
    assert all(f"{name}(" in text for name in nf.__all__ if name[0].islower())
    assert "top_k(a, k, /, *, axis=-1, mode='largest', sorted=True)" in text


def test_import_loads_no_optional_library():
    loaded = run(sys.executable, "-c", "import sys, ndfold as nf; nf.median([1]); print(*sys.modules)")
    assert not OPTIONAL & set(loaded.split())


def test_info_is_a_dict_and_a_table():
    assert json.loads(json.dumps(nf.info())) == nf.info()
    assert f"threads</th><td>{nf.get_num_threads()}</td>" in nf.info()._repr_html_()


def test_the_example_of_running_the_benchmark():
    assert doctest.testmod(bench) == (0, 3)


def test_a_run_that_fails_says_why():
    with pytest.raises(RuntimeError, match="invalid choice: 'plane'"):
        bench.run("plane", progress=False)


def test_saved_results_become_a_table_and_a_chart(tmp_path):
    won, lost = (
        Result("rest", name, 10**6, 1.0, peers={"<i>": peer}) for name, peer in [("<b>$ f4", 4), ("max", 0.5)]
    )
    bench.Results("<script>", [won]).save(tmp_path / "a.json")
    bench.Results("<script>", [lost]).save(tmp_path / "b.json")
    page = bench.load(tmp_path / "a.json", tmp_path / "b.json")._repr_html_()
    assert all(text in page for text in ["&lt;script&gt;", "&lt;b&gt;$", "&lt;i&gt;", "4.00x", "loss"])
    assert not any(tag in page for tag in ["<script>", "<b>", "<i>"])

    files = [str(tmp_path / name) for name in ("a.json", "b.json")]
    assert command.main(["--load", *files, "--chart", str(tmp_path / "leads.svg")]) == 0
    assert "ahead in 1 of 2 cases" in (tmp_path / "leads.svg").read_text()
    with pytest.raises(ValueError, match="no lead to draw"):
        bench.Results("", [Result("rest", "alone", 1, 1.0)]).chart()
