import pytest

from survdescent.report import theme


@pytest.fixture
def blank_figures(monkeypatch):
    """They are still drawn, but rendering them is slow. The command's tests render."""

    def save(_, png):
        png.parent.mkdir(exist_ok=True)
        png.touch()

    monkeypatch.setattr(theme, "save", save)
    monkeypatch.setattr(theme, "as_svg", lambda _: '<svg width="1pt"/>')
