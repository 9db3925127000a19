import os

import pytest

from looptop.core.tail.files import open_regular
from looptop.core.tail.listing import FileListing, files_below


def listing_of(root):
    return FileListing(root, lambda name: name.endswith(".jsonl"), lambda _, depth: depth < 3)


def names(paths):
    return sorted(os.path.basename(path) for path in paths)


def test_files_come_and_go_and_a_still_folder_gives_the_same_object(tmp_path):
    listing = listing_of(tmp_path / "store")
    assert (listing.look(), listing.obstacles) == ({}, {})
    (tmp_path / "store/deep").mkdir(parents=True)
    for name in ("a.jsonl", "deep/b.jsonl", "c.txt"):
        (tmp_path / "store" / name).touch()
    first = listing.look()
    assert names(first) == ["a.jsonl", "b.jsonl"]
    assert listing.look() is first
    (tmp_path / "store/a.jsonl").unlink()
    assert names(listing.look()) == ["b.jsonl"]


def test_what_cannot_be_read_is_an_obstacle_until_it_is_mended(tmp_path):
    (tmp_path / "good.jsonl").touch()
    os.mkfifo(tmp_path / "pipe.jsonl")
    (tmp_path / "loop.jsonl").symlink_to("loop.jsonl")
    listing = listing_of(tmp_path)
    assert names(listing.look()) == ["good.jsonl"]
    causes = {os.path.basename(each.path): each.cause for each in listing.obstacles.values()}
    assert causes == {"pipe.jsonl": "not a regular file", "loop.jsonl": "Too many levels of symbolic links"}
    (tmp_path / "pipe.jsonl").unlink()
    (tmp_path / "loop.jsonl").unlink()
    (tmp_path / "loop.jsonl").touch()
    assert (names(listing.look()), listing.obstacles) == (["good.jsonl", "loop.jsonl"], {})


def test_a_folder_that_may_not_be_listed_is_an_obstacle_until_it_may(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", path)

    (tmp_path / "a.jsonl").touch()
    os.utime(tmp_path, (0, 0))
    listing = listing_of(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)  # the tests may run as root, whom no mode keeps out
        assert (listing.look(), listing.obstacles[str(tmp_path)].cause) == ({}, "Permission denied")
    assert (names(listing.look()), listing.obstacles) == (["a.jsonl"], {})


def test_a_link_back_into_the_tree_shows_no_file_twice(tmp_path):
    (tmp_path / "day").mkdir()
    (tmp_path / "day/a.jsonl").touch()
    (tmp_path / "day/up").symlink_to("..")
    (tmp_path / "again").symlink_to("day")
    assert list(listing_of(tmp_path).look()) == [str(tmp_path / "day/a.jsonl")]


def test_only_a_regular_file_is_opened(tmp_path):
    (tmp_path / "file").write_bytes(b"one\ntwo\n")
    with open_regular(tmp_path / "file") as file:
        assert list(file) == [b"one\n", b"two\n"]
    os.mkfifo(tmp_path / "pipe")
    for path, cause in ((tmp_path / "pipe", "not a regular file"), (tmp_path, "Is a directory")):
        with pytest.raises(OSError, match=cause):
            open_regular(path)


def test_a_search_tells_a_missing_folder_from_one_that_cannot_be_listed(tmp_path):
    (tmp_path / "a/deep").mkdir(parents=True)
    for name in ("a/deep/1.jsonl", "a/2.jsonl", "a/unwanted"):
        (tmp_path / name).touch()
    found = files_below(tmp_path / "a", lambda name: name.endswith(".jsonl"))
    assert found == [tmp_path / "a/2.jsonl", tmp_path / "a/deep/1.jsonl"]
    assert files_below(tmp_path / "missing", bool) == []
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="symbolic links"):
        files_below(tmp_path / "loop", bool)
