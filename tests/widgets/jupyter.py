"""Real JupyterLab and Notebook 7 on loopback, driven through a page."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat

SETTINGS = {
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},  # so that cells out of sight exist
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
PANEL = "jupyterapp.shell.currentWidget"


@contextmanager
def jupyter_server(folder, settings=None):
    """Serve `folder`, with a home of its own. Gives a function from a path to its address."""
    home, token = folder / ".home", secrets.token_hex()
    for name, values in (SETTINGS | (settings or {})).items():
        file = home / ".jupyter/lab/user-settings" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"),
        *("--LabApp.expose_app_in_browser=True", "--JupyterNotebookApp.expose_app_in_browser=True"),
        *("--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"),
        "--LabApp.extension_manager=readonly",
    ]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("JUPYTER", "XDG_", "IPYTHON"))}
    variables = kept | {"HOME": str(home), "PATH": path, "JUPYTER_RUNTIME_DIR": str(home / "runtime")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
    try:
        while not (started := [file for file in home.glob("runtime/jpserver-*.json") if file.stat().st_size]):
            assert server.poll() is None, (home / "log").read_text()
            time.sleep(0.2)
        port = json.loads(started[0].read_text())["port"]
        yield lambda path: f"http://127.0.0.1:{port}/{path}?token={token}&reset"
    finally:
        server.terminate()
        server.wait()


def write_notebook(path, *sources):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)


class Notebook:
    """A notebook open in the page, with an idle kernel."""

    def __init__(self, page, address):
        self.page = page
        page.set_default_timeout(90_000)
        page.goto(address)
        self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_function(f"window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel?.status === 'idle'")

    def command(self, name, **args):
        self.page.evaluate("async ([name, args]) => void await jupyterapp.commands.execute(name, args)", [name, args])

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def widget(self, index):
        return self.cell(index).locator(".ek-live")

    def run(self, index):
        """Run one cell to its end, and give its widget."""
        self.page.evaluate(f"{PANEL}.content.activeCellIndex = {index}")
        self.command("notebook:run-cell")
        self._assert_no_traceback()
        return self.widget(index)

    def run_all(self):
        self.command("notebook:run-all-cells")
        self._assert_no_traceback()

    def restart(self):
        self.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
        self.wait_until_idle()

    def _assert_no_traceback(self):
        outputs = self.page.evaluate(f"{PANEL}.model.toJSON().cells.flatMap((cell) => cell.outputs ?? [])")
        errors = [output["evalue"] for output in outputs if output["output_type"] == "error"]
        assert not errors, errors
