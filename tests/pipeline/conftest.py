from tests.events.conftest import small_chunks, write  # noqa: F401
