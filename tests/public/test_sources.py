import hashlib
import io
import random
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from pipeline.common.errors import GazecapError
from pipeline.public.sources import Source, fault, manifest, obtain
from tests.fetch_data import EXTRAS, fetch

CONTENT = random.Random(0).randbytes(3 << 20)  # more than one of the client's chunks
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path not in self.server.files:
            return self.send_error(404)
        whole = self.server.files[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(whole)))
        self.end_headers()
        return self.wfile.write(whole[: self.server.cuts.pop() if self.server.cuts else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)  # between the retries
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.cuts, running.asked = {"/a.bin": CONTENT}, [], []
        running.url = f"http://127.0.0.1:{running.server_port}/"
        threading.Thread(target=running.serve_forever, args=(0.05,), daemon=True).start()
        yield running
        running.shutdown()


def tar(members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return stream.getvalue()


@pytest.mark.parametrize("url", ["", "r.tar"], ids=["file", "archive"])
def test_a_cut_download_is_tried_again_and_leaves_nothing_else(server, url):
    server.cuts, server.files["/r.tar"] = [2 << 20], tar({"repo-1/a.bin": CONTENT})
    file = obtain(Source("s", server.url + url, {"a.bin": CHECKSUM}), []) / "a.bin"
    assert file.read_bytes() == CONTENT and len(server.asked) == 2
    assert [path for path in Path("data").rglob("*") if path.is_file() and path.suffix != ".lock"] == [file]
    Path("own").touch()
    assert file.stat().st_mode == Path("own").stat().st_mode


def test_only_a_damaged_file_is_fetched_again(server):
    server.files["/b.bin"], source = CONTENT, Source("s", server.url, {"a.bin": CHECKSUM, "b.bin": CHECKSUM})
    (obtain(source, []) / "b.bin").write_bytes(b"x")
    assert (obtain(source, []) / "b.bin").read_bytes() == CONTENT
    assert server.asked == ["/a.bin", "/b.bin", "/b.bin"]


def test_a_wrong_checksum_and_a_404_say_what_to_download_and_where_to_put_it(server):
    with pytest.raises(GazecapError, match=r"expected sha256:00 but got.*put a\.bin under data/s"):
        obtain(Source("s", server.url, {"a.bin": "sha256:00"}), [])
    assert not Path("data/s/a.bin").exists()
    with pytest.raises(
        GazecapError, match=rf"404.*\. Download {server.url}b\.bin and put b\.bin under data/s"
    ):
        obtain(Source("s", server.url, {"b.bin": CHECKSUM}), [Path("no such mirror")])


def test_a_server_that_is_gone_gets_the_same_instructions(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(GazecapError, match=r"put a\.bin under data/s"):
        obtain(Source("s", server.url, {"a.bin": CHECKSUM}), [])


def test_an_archive_gives_only_the_listed_files(server):
    server.files["/r.tar"] = tar({"repo-1/d/a.bin": CONTENT, "repo-1/other": b"x"})
    folder = obtain(Source("s", server.url + "r.tar", {"d/a.bin": CHECKSUM}), [])
    assert [path.name for path in folder.rglob("*")] == ["d", "a.bin"]


@pytest.mark.parametrize("name", ["repo-1/../../../escaped", "{tmp}/escaped"])
def test_a_path_that_leaves_the_folder_is_refused(server, tmp_path, name):
    server.files["/r.tar"] = tar({name.format(tmp=tmp_path): b"x"})
    with pytest.raises(GazecapError, match="leaves the archive's folder"):
        obtain(Source("s", server.url + "r.tar", {"*": CHECKSUM}), [])
    assert not list(tmp_path.rglob("escaped"))


def test_the_tests_data_is_fetched_once_and_without_the_gaze_archive(server):
    server.files |= {f"/{name}": b"words" for name in EXTRAS}
    sources = {
        "coco-nl": Source("s", server.url, {"a.bin": CHECKSUM}),
        "didec-gaze": Source("g", server.url, {"huge.zip": CHECKSUM}),
    }
    for _ in range(2):
        fetch(Path("real"), sources)
    assert all(Path("real/data/s", name).is_file() for name in ("a.bin", *EXTRAS))
    assert len(server.asked) == 1 + len(EXTRAS)


def test_a_sound_mirror_comes_before_the_network(server):
    for mirror, content in (("damaged", b"x"), ("sound", CONTENT)):
        Path(mirror, "s").mkdir(parents=True)
        Path(mirror, "s/a.bin").write_bytes(content)
    mirrors = list(map(Path, ("missing", "damaged", "sound")))
    assert obtain(Source("s", server.url, {"a.bin": CHECKSUM}), mirrors) == Path("sound/s")
    assert server.asked == []


def test_the_manifest_matches_the_real_files(mirror):
    assert not [
        fault(s, mirror / s.folder)
        for n, s in manifest().items()
        if n != "didec-gaze" and fault(s, mirror / s.folder)
    ]
