"""The lessons' widgets in JupyterLab, in a real browser."""

import os
import secrets
import shutil
import subprocess
import sys
import time
from json import loads
from pathlib import Path

import nbformat
import pytest
from media import swapped, write_photo
from playwright.sync_api import expect, sync_playwright

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
BROWSERS = [os.environ.get("ICTLAB_BROWSER", ""), "chromium", "chromium-browser", "google-chrome"]
PATIENCE = 300_000  # milliseconds


def count_widgets(path):
    code = "".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    return code.count("widgets.Explorer(") + code.count("own_file_explorer(")


@pytest.fixture(scope="module")
def lab(tmp_path_factory, detector):
    """A browser, and a JupyterLab of our own with short copies of the lessons. `detector` fills the cache."""
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        pytest.skip("needs Chromium or Chrome")
    folder, home, token = tmp_path_factory.mktemp("lab"), tmp_path_factory.mktemp("home"), secrets.token_hex()
    for path in NOTEBOOKS:
        text = path.read_text(encoding="utf-8").replace("QUICK = False", "QUICK = True")
        (folder / path.name).write_text(text, encoding="utf-8")
    for name, settings in {
        "notebook-extension/tracker": '{"windowingMode": "none"}',
        "apputils-extension/notification": '{"fetchNews": "false", "checkForUpdates": false}',
    }.items():
        path = home / "lab" / "user-settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(settings)
    places = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"), str(home))
    env = os.environ | places | {"JUPYTER_TOKEN": token, "OMP_NUM_THREADS": "1"}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    command = [sys.executable, "-m", "jupyterlab", *options, "--LabApp.extension_manager=readonly"]
    with subprocess.Popen(command, cwd=folder, env=env) as server, sync_playwright() as playwright:
        try:
            while not (found := [path for path in home.glob("jpserver-*.json") if path.stat().st_size]):
                assert server.poll() is None
                time.sleep(0.1)
            page = playwright.chromium.launch(executable_path=program).new_page()
            page.set_default_timeout(PATIENCE)
            page.goto(f"{loads(found[0].read_text())['url']}lab?token={token}")
            page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
            yield page
        finally:
            server.terminate()


def command(page, name, **arguments):
    page.evaluate("async ([name, a]) => { await jupyterapp.commands.execute(name, a) }", [name, arguments])


def changes_picture(explorer, act):
    picture = explorer.locator("img")
    before = picture.get_attribute("src"), picture.screenshot()
    act()
    expect(picture).not_to_have_attribute("src", before[0], timeout=60_000)
    picture.evaluate("image => image.decode()")
    return picture.screenshot() != before[1]


def move_first_control(explorer):
    control = explorer.locator("select, .noUi-handle").first
    if control.evaluate("element => element.tagName") == "SELECT":
        control.select_option(index=0 if control.evaluate("element => element.selectedIndex") else 1)
    else:
        value, lowest = (float(control.get_attribute(f"aria-value{end}")) for end in ("now", "min"))
        control.press("Home" if value > lowest else "End")


@pytest.mark.parametrize("path", list(filter(count_widgets, NOTEBOOKS)), ids=lambda path: path.stem)
def test_every_widget_redraws(lab, path, tmp_path):
    command(lab, "docmanager:open", path=path.name)
    try:
        lab.wait_for_function("jupyterapp.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'")
        command(lab, "notebook:run-all-cells")
        assert lab.locator('[data-mime-type="application/vnd.jupyter.error"]').all_inner_texts() == []
        explorers = lab.locator(".ictlab-explorer")
        expect(explorers).to_have_count(count_widgets(path), timeout=60_000)
        for explorer in explorers.all():
            assert changes_picture(explorer, lambda explorer=explorer: move_first_control(explorer))
        if path == NOTEBOOKS[-1]:
            photo = write_photo(tmp_path / "my $face$ & co.jpg", swapped())

            def upload():
                with lab.expect_file_chooser() as chooser:
                    explorers.last.get_by_role("button", name="Upload").click()
                chooser.value.set_files(photo)

            assert changes_picture(explorers.last, upload)
            expect(explorers.last.locator("code")).to_have_text(photo.name)
        assert lab.locator(".ictlab-error").all_inner_texts() == []
    finally:
        lab.evaluate("""async () => {
            const panel = jupyterapp.shell.currentWidget;
            await panel.sessionContext.shutdown();
            panel.dispose();
        }""")
