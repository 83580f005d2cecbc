import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pyreadstat
import pytest

import r2rmse
from r2rmse.data import nhanes


def test_the_bundled_table(design):
    table = r2rmse.load("nhanes-2017")
    assert (len(table), table.index.name, design.shape) == (5265, "seqn", (4229, 29))
    assert table.ridageyr.min() == 20
    assert list(table.indhhin2.cat.categories[:3]) == ["$0-4,999", "$5,000-9,999", "$10,000-14,999"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A stand-in for CDC on the loopback address, serving four made-up files."""
    ids = {"SEQN": [1.0, 2, 3, 4]}
    tables = {
        "DEMO_I.xpt": {
            "RIAGENDR": [1, 2, 2, 1],
            "RIDAGEYR": [19, 30, 40, 50],
            "RIDRETH1": [1, 2, 3, 5],
            "DMDEDUC2": [1, 5, 9, 2],
            "DMDMARTL": [1, 6, 77, 2],
            "INDHHIN2": [1, 15, 7, 12],
        },
        "BMX_I.xpt": {"BMXBMI": [20, 21, 22, 23]},
        "DIQ_I.xpt": {"DIQ010": [1, 1, 3, 9]},
        "GLU_I.xpt": {"LBXGLU": [90, 0, 100, 110]},
    }
    files = {}
    for name, columns in tables.items():
        pyreadstat.write_xport(pd.DataFrame(ids | columns, dtype=float), tmp_path / name, file_format_version=5)
        files[name] = (tmp_path / name).read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests += 1
            body = b"<html>Page moved</html>" if httpd.mode == "html" else files[self.path[1:]]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if httpd.mode == "cut off" else body)

        def log_message(self, *_):
            pass

    httpd = HTTPServer(("127.0.0.1", 0), Handler)
    httpd.mode, httpd.requests, httpd.folder = "good", 0, tmp_path / "cache"
    monkeypatch.setattr(nhanes, "CDC_URL", f"http://127.0.0.1:{httpd.server_port}/")
    monkeypatch.setattr(nhanes, "CDC_FILES", {name: hashlib.sha256(body).hexdigest() for name, body in files.items()})
    monkeypatch.setenv("R2RMSE_DATA_DIR", str(httpd.folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()


def test_a_good_download_is_recoded_and_cached(server):
    table = r2rmse.load("nhanes-2015")
    assert table.index.tolist() == [2, 3, 4] and table.lbxglu[2] == 0
    assert table.indhhin2.cat.codes.tolist() == [13, -1, 10]
    assert table.diq010.tolist() == ["Diabetes", "No diabetes", "No diabetes"]
    assert table.loc[3, ["dmdeduc2", "dmdmartl"]].isna().all()
    assert r2rmse.load("nhanes-2015").equals(table) and server.requests == 4


@pytest.mark.parametrize("mode", ["html", "cut off", "refused"])
def test_a_failed_download_names_the_files_and_the_folder(server, monkeypatch, cli, mode):
    server.mode = mode
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        if mode == "refused":
            monkeypatch.setattr(nhanes, "CDC_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        status, printed, message = cli("compare", "--data", "nhanes-2015")
    assert (status, printed) == (2, "")
    assert all(word in message for word in [*nhanes.CDC_FILES, str(server.folder), "R2RMSE_DATA_DIR"])
    assert not list(server.folder.glob("*"))


def test_a_different_file_in_the_folder_is_not_replaced(server):
    server.folder.mkdir()
    (server.folder / "DEMO_I.xpt").write_text("mine")
    with pytest.raises(r2rmse.InputError, match="wrong checksum"):
        r2rmse.load("nhanes-2015")
    assert (server.folder / "DEMO_I.xpt").read_text() == "mine"
