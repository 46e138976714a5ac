"""What many tests need: the command, small texts, and a server on the loopback."""

import contextlib
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.base import progress
from harness.cli.main import run_command
from tests.outside import corpus_texts

COMMAND = [sys.executable, "-m", "harness"]


def run(*arguments, expect=0, input=b"", **popen):
    """Run the command in this process or, given `env` or other options of one, in a new process."""
    words, given = list(map(str, arguments)), input.encode() if isinstance(input, str) else input
    if popen:
        popen["env"] = os.environ | popen.get("env", {})
        done = subprocess.run(
            [*COMMAND, *words], input=given, capture_output=True, timeout=300, **popen
        )
    else:
        done = _run_here(words, given)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def room_for(size, **env):
    """The options of a process that cannot write a file of more than `size` bytes."""
    import resource

    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        # Python would leave its bytecode cut short, and every later process would fail on it.
        "env": os.environ | env | {"PYTHONDONTWRITEBYTECODE": "1"},
    }


def _run_here(words, given):
    with contextlib.ExitStack() as undo:
        patch = undo.enter_context(pytest.MonkeyPatch.context())
        streams = [undo.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)]
        streams[0].buffer.write(given)
        streams[0].seek(0)
        for name, stream in zip(("stdin", "stdout", "stderr"), streams, strict=True):
            patch.setattr(sys, name, stream)
        patch.setattr(progress, "_listener", progress._listener)
        code = run_command(words)
        for stream in streams:
            stream.seek(0)
        return subprocess.CompletedProcess(words, code, *(s.buffer.read() for s in streams[1:]))


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def one_line(text):
    return " ".join(text.split())


def sample(language=None):
    return corpus_texts("sample", language)


def write_records(path, records):
    rows = (record if isinstance(record, dict) else {"text": record} for record in records)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


@contextlib.contextmanager
def server(answer):
    """`answer(handler, done)` writes the response; `done` is set when the test is over."""
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer(self, done)

        do_HEAD = do_CONNECT = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{running.server_port}"
        finally:
            done.set()
            running.shutdown()


def respond(handler, status=200, body=b"", length=None, headers=None):
    handler.send_response(status)
    for name, value in {"Content-Length": str(length or len(body)), **(headers or {})}.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(body)


def reset(handler, done=None):
    """End the connection as a network fault does, with no answer."""
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    os.close(handler.connection.detach())


def nothing_cached(folder, proxy):
    """An environment with empty caches, in which every request goes to `proxy`."""
    names = ("HARNESS_CACHE", "HARNESS_MIRROR", "TIKTOKEN_CACHE_DIR", "HF_HOME", "HF_HUB_CACHE")
    proxies = dict.fromkeys(("HTTPS_PROXY", "https_proxy"), proxy)
    return {name: str(folder / name) for name in names} | proxies | {"NO_PROXY": "", "no_proxy": ""}
