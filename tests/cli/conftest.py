import pytest


@pytest.fixture
def box(box):
    """The default agent is the scripted one; a test about agents names a real one."""
    box.add_scripted()
    return box


@pytest.fixture
def rpc(box):
    box.serve()
    return box.rpc()
