"""A real Redis server on a loopback port of its own, and a relay that stands in for modules and faults."""

import contextlib
import hashlib
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from pathlib import Path

PASSWORD = "hunter2-redis"
FORWARD = object()
"""What a relay's `answer` returns to leave a command to the real server."""
HANG_UP = object()


class Server:
    def __init__(self, port):
        import redis

        self.port = port
        self.url = url_of(port)
        self.client = redis.Redis("127.0.0.1", port, password=PASSWORD, protocol=2)

    def fingerprint(self):
        """Changes with any key, value or expiry, and with any write at all."""
        keys = sorted(self.client.scan_iter())
        values = [(key, self._value(key), self.client.ttl(key) > 0) for key in keys]
        writes = self.client.info("persistence")["rdb_changes_since_last_save"]
        return hashlib.sha256(repr(values).encode()).hexdigest(), writes

    def _value(self, key):
        """DUMP's bytes follow the layout in memory, which a read or the DUMP itself changes in a hash or a graph."""
        kind = self.client.type(key)
        if kind == b"graphdata":
            queries = (f"MATCH {pattern} RETURN collect(properties(x))" for pattern in ("(x)", "()-[x]->()"))
            return [self.client.execute_command("GRAPH.RO_QUERY", key, query)[1] for query in queries]
        return sorted(self.client.hgetall(key).items()) if kind == b"hash" else self.client.dump(key)


def url_of(port, password=PASSWORD):
    return f"redis://:{password}@127.0.0.1:{port}"


@contextlib.contextmanager
def unused_port():
    """A loopback port that refuses connections, and that nobody else can take meanwhile."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@contextlib.contextmanager
def running_redis(program, *options, dump=None):
    """Start a server, from a copy of an RDB file if one is given."""
    with unused_port() as port:
        pass
    with tempfile.TemporaryDirectory() as folder:
        if dump:
            shutil.copy(dump, Path(folder, "dump.rdb"))
        log = Path(folder, "log")
        command = [program, "--bind", "127.0.0.1", "--port", port, "--dir", folder, "--logfile", log]
        command += ["--requirepass", PASSWORD, "--save", "", *options]
        log.touch()
        with subprocess.Popen(list(map(str, command))) as process:
            try:
                deadline = time.monotonic() + 60
                while "Ready to accept connections" not in log.read_text():
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"redis-server did not start:\n{log.read_text()}")
                    time.sleep(0.02)
                server = Server(port)
                with server.client:
                    yield server
            finally:
                process.kill()


@contextlib.contextmanager
def relay(server, answer):
    """Yield the URL of a server that gives `answer(command)`, and passes the rest on to the real one.

    A command is a list of bytes. An answer is a reply, an exception for an error reply, FORWARD or HANG_UP.
    """

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as real, real.makefile("rb") as replies:
                while command := _decode(self.rfile):
                    reply = answer(command)
                    if reply is HANG_UP:
                        return
                    if reply is FORWARD:
                        real.sendall(_encode(command))
                        reply = _decode(replies)
                    self.wfile.write(_encode(reply))

    with serving(Handler) as port:
        yield url_of(port)


@contextlib.contextmanager
def serving(handler):
    """Run a `socketserver` handler on a loopback port of its own."""

    class Listener(socketserver.ThreadingTCPServer):
        daemon_threads = True

    with Listener(("127.0.0.1", 0), handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield listener.server_address[1]
        finally:
            listener.shutdown()


def _decode(stream):
    line = stream.readline()
    mark, rest = line[:1], line[1:-2]
    if mark == b"*":
        return [_decode(stream) for _ in range(int(rest))]
    if mark == b"$":
        return None if int(rest) < 0 else stream.read(int(rest) + 2)[:-2]
    if mark == b":":
        return int(rest)
    return Exception(rest.decode()) if mark == b"-" else rest or None


def _encode(value):
    if isinstance(value, Exception):
        return f"-{value}\r\n".encode()
    if isinstance(value, list):
        return b"*%d\r\n" % len(value) + b"".join(map(_encode, value))
    if isinstance(value, int):
        return b":%d\r\n" % value
    if value is None:
        return b"$-1\r\n"
    data = value.encode() if isinstance(value, str) else value
    return b"$%d\r\n%s\r\n" % (len(data), data)
