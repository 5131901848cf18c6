"""An unreliable network between a client and a test's own site, all on loopback."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from urllib.parse import urlsplit


@contextmanager
def _serving(server):
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    server.url = f"http://127.0.0.1:{server.server_address[1]}"
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def stand_in(handler):
    """A small HTTP server, for answers that the real site never gives."""
    return _serving(ThreadingHTTPServer(("127.0.0.1", 0), handler))


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.site_port)) as site:
            self.ends, self.asked = (self.request, site), b""
            back = threading.Thread(target=self.pump, args=[site, self.request, "down"])
            back.start()
            self.pump(self.request, site, "up")
            back.join()

    def pump(self, source, sink, way):
        link = self.server
        with suppress(OSError):
            while block := source.recv(2**16):
                if way == "up" and block.startswith(
                    (b"GET /", b"POST /", b"HEAD /", b"PATCH /", b"DELETE /")
                ):
                    self.asked = block.split(b"\r\n")[0]
                    link.requests.append(self.asked.decode())
                link.bytes[way] += len(block)
                if link.cuts and link.cuts[0](way, self.asked):
                    link.cuts.pop(0)
                    break
                sink.sendall(block)
        for end in self.ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def link_to(site):
    """Relays to the site and counts `.bytes["up" | "down"]`.

    `.cuts` lists functions of the direction and the request line. When the first is true, the connection is
    dropped and that function is taken off the list.
    """
    link = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay)
    link.daemon_threads, link.site_port = True, site.port
    link.bytes, link.requests, link.cuts = {"up": 0, "down": 0}, [], []
    return _serving(link)


def send_cut_off(method, url, headers, body, sent):
    """Announce `body`, send only its first bytes, and return the status of the answer."""
    address = urlsplit(url)
    lines = [f"{method} {address.path} HTTP/1.1", f"Host: {address.netloc}", f"Content-Length: {len(body)}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + body[:sent])
        connection.shutdown(socket.SHUT_WR)
        return int(connection.makefile("rb").readline().split()[1])
