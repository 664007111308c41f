"""Fixtures for looking at pages in a real browser."""

from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.installed import chromium_flags, program


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in chromium_flags(tmp_path_factory.mktemp("profile"), "1200,1000"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as session:
        yield session


@pytest.fixture
def visit(chromium):
    """Opens a report away from its folder; the console must stay silent, as it fetches nothing."""

    def open_page(path):
        chromium.get(Path(path).rename("alone.html").resolve().as_uri())
        return lambda selector: chromium.find_elements(By.CSS_SELECTOR, selector)

    yield open_page
    assert chromium.get_log("browser") == []
