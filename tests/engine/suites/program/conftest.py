import pytest


@pytest.fixture
def typed(monkeypatch):
    return lambda text: monkeypatch.setattr("builtins.input", lambda prompt="": text)
