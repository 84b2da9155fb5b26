"""The manual's examples, and the notebook."""

import doctest
import os
import re
import subprocess
import sys

import nbclient
import nbformat
from hosting import ROOT


def test_the_examples_print_what_the_manual_shows(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    pages = [
        (ROOT / page).read_text() for page in ("docs/learn/python.md", "README.md")
    ]
    blocks = re.findall(r"```pycon\n(.*?)```", "".join(pages), re.DOTALL)
    line = "serve --state jobs --listen 127.0.0.1:0 --metrics 127.0.0.1:0"
    command = [os.environ["RECANT_BINARY"], *line.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            address = re.search(r"http://([\d.:]+)", service.stderr.readline())[1]
            text = "\n".join(blocks).replace("localhost:50051", address)
            examples = doctest.DocTestParser().get_doctest(text, {}, "manual", None, 0)
            failed, attempted = doctest.DocTestRunner().run(examples)
        finally:
            service.kill()
    assert failed == 0 and attempted > 20


def test_the_notebook_runs_and_plots(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    folder = ROOT / "examples/python"
    notebook = nbformat.read(folder / "corrections.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
