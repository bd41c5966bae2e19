import re
import shutil
import subprocess
import sys

import pytest

from sketchdet_native.index import Index
from tests.index.collection import fill

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
MARKUP_NAME = "<img src=x onerror=alert(1)> & co.jpg"


@pytest.fixture(scope="session")
def markup_name():
    return MARKUP_NAME


@pytest.fixture(scope="session")
def studio_index(tmp_path_factory):
    """The large animal's photo is named like markup, and one link leads to a photo outside the folder."""
    home = tmp_path_factory.mktemp("studio")
    folder = fill(home / "photos", 9)
    (folder / "animal-large.jpg").rename(folder / MARKUP_NAME)
    (home / "private.jpg").write_bytes((folder / MARKUP_NAME).read_bytes())
    (folder / "link.jpg").symlink_to(home / "private.jpg")
    return Index.build(folder, home / "index")


def served(*options):
    """Runs the `sketchdet studio` command, and gives the page's address."""
    command = [sys.executable, "-m", "sketchdet_native", "studio", *options, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()


@pytest.fixture(scope="package")
def address(studio_index):
    yield from served(studio_index.folder, "--index", studio_index.path)


@pytest.fixture(scope="package")
def address_without_folder():
    yield from served()


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("no browser: install Chromium to test the studio's page")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, address, address_without_folder):
    """Fails a test during which the page reports an error, or asks for anything from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}, has_touch=True), []
    ours = address, address_without_folder
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert not faults
