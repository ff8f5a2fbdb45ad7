import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or lines to a file, and returns its path."""

    def write(content, name="data.csv"):
        content = "".join(f"{line}\n" for line in content) if isinstance(content, list) else content
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes a small file cross many blocks."""
    from orangecontrib.clickstream.events.formats import streams, tables

    monkeypatch.setattr(streams, "CHUNK_BYTES", 700)
    monkeypatch.setattr(tables, "SHORTEST_CHUNK", 300)
