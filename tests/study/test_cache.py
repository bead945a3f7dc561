import os
import stat

import numpy as np
import pytest

from idcore.study.cache import Cache
from idcore.study.provenance import digest


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data[:-9] + b"x" * 9])
def test_a_damaged_entry_is_computed_again(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put("key", list(range(100)))
    (entry,) = cache.folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.remember("key", lambda: "fresh") == "fresh"
    assert cache.get("key") == "fresh"


def test_a_folder_that_cannot_be_written_still_gives_the_result(tmp_path):
    (tmp_path / "file").touch()
    assert Cache(tmp_path / "file" / "cache").remember("key", lambda: 7) == 7


def test_a_full_disk_leaves_no_draft_and_keeps_the_old_entry(tmp_path):
    resource = pytest.importorskip("resource")
    cache = Cache(tmp_path)
    cache.put("key", "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        cache.put("key", bytes(100_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert cache.get("key") == "old"
    assert len(list(cache.folder.iterdir())) == 1


def test_the_cap_drops_what_was_used_longest_ago(tmp_path):
    cache = Cache(tmp_path, max_bytes=10_000)
    for number in range(12):
        cache.put(str(number), bytes(2000))
        os.utime(cache._path(str(number)), (number, number))
        cache.get("0")
    assert sum(entry.stat().st_size for entry in cache.folder.iterdir()) <= 10_000
    assert [key for key in ("0", "1", "11") if cache.get(key)] == ["0", "11"]


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_only_its_owner_can_read_it(tmp_path):
    cache = Cache(tmp_path)
    cache.put("key", 1)
    for path in (cache.folder, *cache.folder.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_one_user_deletes_only_their_entries(tmp_path):
    mine, theirs = Cache(tmp_path), Cache(tmp_path)
    mine.put("mine", 1)
    theirs.put("theirs", 2)
    mine.delete_used()
    assert (theirs.get("mine"), theirs.get("theirs")) == (None, 2)


def test_hashes_follow_values_not_memory_layout():
    x = np.arange(1200.0).reshape(300, 4)
    assert digest(x) == digest(np.asfortranarray(x))
    assert digest(x) != digest(x.reshape(4, 300))
    assert digest(("a", "b"), ()) != digest(("a",), ("b",))
