import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes, and returns the path. In text, | stands for a tab."""

    def save(content, name="table.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(
            content.replace("|", "\t").encode() if isinstance(content, str) else content
        )
        return path

    return save
