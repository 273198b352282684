import pytest

from harness.page import Page


@pytest.fixture
def page(box, desktop):
    """The main window, with the scripted agent as the default one."""
    box.add_scripted()
    return Page(box)
