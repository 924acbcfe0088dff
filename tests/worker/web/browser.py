"""A real Firefox, from conda-forge, that can reach nothing but this machine."""

import os
from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from tests.platform import eventually
from worker.local.programs import conda_programs

PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,",
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "browser.download.folderList": 2,
}


@contextmanager
def firefox(downloads):
    programs = conda_programs("browser", ["firefox", "geckodriver", "gtk3", "alsa-lib"])
    options = webdriver.FirefoxOptions()
    options.binary_location = str(programs / "FirefoxApp" / "firefox")
    options.add_argument("--headless")
    options.enable_bidi = True  # Only this protocol makes a page narrower than 500 pixels.
    for name, value in (PREFERENCES | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    environment = os.environ | {"LD_LIBRARY_PATH": str(programs.parent / "lib"), "HOME": str(downloads)}
    service = webdriver.FirefoxService(str(programs / "geckodriver"), env=environment)
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1200, 900)
        yield driver


class Browser:
    """What a person does. Every step waits until it is possible, so a busy machine only makes it slower."""

    def __init__(self, driver, address, downloads):
        self.driver, self.address, self.downloads = driver, address, downloads

    def open(self, path):
        self.driver.get(self.address + path)

    def text(self, selector="main"):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText).join(' ')"
        return " ".join((self.driver.execute_script(script, selector) or "").split())  # None while a page is left.

    def sees(self, words, selector="main"):
        try:
            eventually(lambda: words in self.text(selector))
        except AssertionError:
            raise AssertionError(f"{words!r} is not in {self.text(selector)!r}") from None

    def find(self, selector):
        return eventually(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def click(self, label):
        path = f"//*[self::a or self::button or self::label or self::summary][contains(normalize-space(), '{label}')]"

        def clicked():
            try:
                for element in self.driver.find_elements(By.XPATH, path):
                    if element.is_displayed():
                        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
                        element.click()
                        return True
            except (ElementClickInterceptedException, StaleElementReferenceException):
                return False

        eventually(clicked)

    def type(self, selector, text, replace=True):
        field = self.find(selector)
        if replace:
            field.clear()
        field.send_keys(text)

    def choose(self, selector, label):
        Select(self.find(selector)).select_by_visible_text(label)

    def press(self, keys):
        webdriver.ActionChains(self.driver).send_keys(keys).perform()

    def download(self, label, name):
        path = self.downloads / name
        self.click(label)
        eventually(lambda: path.exists() and path.stat().st_size and not list(self.downloads.glob("*.part")))
        return path

    def resize(self, width, height=800):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)

    def fits_a_phone(self):
        self.resize(360)
        try:
            return self.driver.execute_script("return innerWidth == 360 && document.documentElement.scrollWidth <= 360")
        finally:
            self.resize(1200)
