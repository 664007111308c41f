"""Fixtures for looking at pages in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

_FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking"
_FLAGS += " disable-component-update disable-sync disable-dev-shm-usage window-size=1200,1000"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        assert not os.environ.get("CI"), "CI must have chromium and chromedriver"
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    flags = [*_FLAGS.split(), f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


@pytest.fixture
def visit(chromium):
    """Opens a report away from its folder; the console must stay silent, as it fetches nothing."""

    def open_page(path):
        chromium.get(Path(path).rename("alone.html").resolve().as_uri())
        return lambda selector: chromium.find_elements(By.CSS_SELECTOR, selector)

    yield open_page
    assert chromium.get_log("browser") == []
