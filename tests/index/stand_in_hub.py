"""A server on loopback that serves one model as Hugging Face does, and notes every request."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class StandInHub(ThreadingHTTPServer):
    NAME = "someone/tiny"

    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.home, self.requests, self.commits, self.newest = home, [], {}, None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def publish(self, folder):
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.newest = hashlib.sha1(files["model.safetensors"]).hexdigest()
        self.commits[self.newest] = files
        return self.newest

    def forget_requests(self):
        """The client's notes go too, since they would spare it a request for a day."""
        self.requests.clear()
        for path in self.home.iterdir():
            if path.is_file():
                path.unlink()

    def run(self, *lines):
        """In a new process, since the client reads its settings once."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}", "HF_HOME": str(self.home)}
        program = "\n".join(["import sketchdet_native as sd", *lines])
        environment = inherited | settings | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        subprocess.run([sys.executable, "-c", program], env=environment, check=True)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, parts = self.server, urlsplit(self.path).path.split("/")
        hub.requests.append(self.path)
        commit = next((part for part in parts if part in hub.commits), hub.newest)
        files = hub.commits[commit]
        if "resolve" in parts:
            body = files.get(parts[-1])
        elif "tree" in parts:
            listed = [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in files.items()
            ]
            body = json.dumps(listed).encode()
        elif "models" in parts:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": hub.NAME, "sha": commit, "siblings": siblings}).encode()
        else:
            body = None
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", len(body or b""))
        self.send_header("ETag", json.dumps(hashlib.sha1(body or b"").hexdigest()))
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
