"""Chromium and Firefox under Selenium, kept off the network, and a page as a reader uses it."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

# Without these, the browsers themselves go online when they start.
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
PATIENCE = 30  # seconds


def program(*names):
    """Selenium would download one that it is not given."""
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"These tests need {names[0]} on PATH."
    return path


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser", "google-chrome")
    options.enable_bidi = True
    for flag in ("--headless", *CHROMIUM_FLAGS):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # it does not start as root otherwise
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.enable_bidi = True
    options.add_argument("--headless")
    saving = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    for name, value in (FIREFOX_PREFERENCES | saving).items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Reader:
    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent.trim())"
        return self.driver.execute_script(script, selector)

    def wait(self, condition):
        return WebDriverWait(self.driver, PATIENCE, poll_frequency=0.05).until(lambda _: condition())

    def click(self, selector, text=None):
        element = self.all(selector)[0 if text is None else self.texts(selector).index(text)]
        self._centre(element)
        element.click()

    def search(self, text):
        box = self.all("[type=search]")[0]
        box.send_keys(Keys.END, Keys.BACKSPACE * len(box.get_property("value")), text)

    def rows(self):
        """Of the list: from each name to its cells by their headings."""
        headings = self.texts(".listing thead th")[1:]
        cells = iter(self.texts(".series td"))
        return {name: dict(zip(headings, cells, strict=False)) for name in self.texts(".series .name")}

    def point_at(self, selector, share):
        """The lines of what hovering shows, this far across a plot."""
        plot = self.all(selector)[0]
        self._centre(plot)
        across = int((share - 0.5) * (plot.rect["width"] - 4))
        # By way of the middle, since a pointer that is there already makes no event.
        pointer = ActionChains(self.driver, duration=0).move_to_element(plot)
        pointer.move_to_element_with_offset(plot, across, 0).perform()
        self.wait(lambda: self.all(f"{selector} .tip"))
        return self.texts(".tip span, .tip b")

    def download(self, name):
        path = self.downloads / name
        path.unlink(missing_ok=True)
        self.click(".download a", f"Download {name}")
        self.wait(lambda: path.exists() and path.stat().st_size and not self._is_saving())
        return path

    def _is_saving(self):
        return any(path.suffix in (".part", ".crdownload") for path in self.downloads.iterdir())

    def _centre(self, element):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center', inline: 'center'})", element)
