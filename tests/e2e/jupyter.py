"""A real Jupyter server on loopback, with authentication on, and kernels in it."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
import uuid

import websocket

from tests.standins.image import LEAN_JUPYTER
from tests.standins.ledger import wait_for
from tests.standins.loopback import free_ports

TOKEN = "the-token"
API = "gpufarm/api/v1"


class Jupyter:
    """A context manager. It takes its home and profiles from this process's environment."""

    def __init__(self, folder, *arguments, env=None):
        folder.mkdir(exist_ok=True)
        [port] = free_ports(1)
        self.address = f"127.0.0.1:{port}/user/me"
        self.log = folder / f"jupyter-{port}.log"
        command = [sys.executable, "-P", "-m", "jupyter_server", "--allow-root", "--ip=127.0.0.1"]
        command += [f"--port={port}", "--ServerApp.port_retries=0", "--ServerApp.base_url=/user/me"]
        command += [f"--IdentityProvider.token={TOKEN}", f"--ServerApp.root_dir={folder}"]
        command += ["--ServerApp.jpserver_extensions=jupyterlab=False"]
        env = {**os.environ, "JUPYTER_CONFIG_PATH": str(LEAN_JUPYTER), **(env or {})}
        with self.log.open("wb") as log:
            self.process = subprocess.Popen([*command, *arguments], env=env, stdout=log, stderr=log)

    def __enter__(self):
        try:
            wait_for(self._answers, "Jupyter")
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait(60)
        if error[0]:
            print(self.log.read_text())

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.request("GET", "api/status").status == 200
        except OSError:
            return False

    def request(self, method, path, body=None, token=TOKEN):
        data = body if isinstance(body, bytes) or body is None else json.dumps(body).encode()
        headers = {"Authorization": f"token {token}"} if token else {}
        url = f"http://{self.address}/{path}"
        request = urllib.request.Request(url, data, headers, method=method)
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            response.body = response.read()
        return response

    def json(self, method, path, body=None):
        return json.loads(self.request(method, path, body).body)

    def socket(self, path, token=TOKEN):
        header = [f"Authorization: token {token}"] if token else []
        return websocket.create_connection(f"ws://{self.address}/{path}", 120, header=header)

    def kernel(self):
        return Kernel(self)


class Kernel:
    def __init__(self, jupyter):
        self.id = jupyter.json("POST", "api/kernels", {})["id"]
        self._socket = jupyter.socket(f"api/kernels/{self.id}/channels")
        self.shown = None  # the data of the last cell's result

    def run(self, code, give="None"):
        """Run a cell, and return the JSON of the expression `give`."""
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
        content = {
            "code": code,
            "silent": False,
            "user_expressions": {"it": f"__import__('json').dumps({give}).encode().hex()"},
        }
        message = {"header": {**header, "session": self.id, "username": ""}, "content": content}
        self._socket.send(
            json.dumps({**message, "parent_header": {}, "metadata": {}, "channel": "shell"})
        )
        reply = idle = None
        while not (reply and idle):
            heard = json.loads(self._socket.recv())
            if heard["parent_header"].get("msg_id") == header["msg_id"]:
                kind, content = heard["msg_type"], heard["content"]
                reply = content if kind == "execute_reply" else reply
                idle = idle or content.get("execution_state") == "idle"
                self.shown = content["data"] if kind == "execute_result" else self.shown
        for part in (reply, reply.get("user_expressions", {}).get("it")):
            assert part["status"] == "ok", "\n".join(part["traceback"])
        return json.loads(bytes.fromhex(part["data"]["text/plain"].strip("'")))

    def close(self):
        self._socket.close()
