"""The environment of a trial: a sign-up page served on this machine, and the back end that stores its forms."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl

FORM = """<h1>Evening classes</h1>
<form method="post">
  <input name="email">
  <select name="class"><option>Drawing</option><option>Ceramics</option><option>Spanish</option></select>
  <button>Sign up</button>
</form>"""
CONFIRMATION = "<h1>Thank you! You are signed up.</h1>"


@contextmanager
def website(case, state):
    sign_ups = []

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_page(FORM)

        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            sign_ups.append(dict(parse_qsl(form.decode())))
            self.send_page(CONFIRMATION)

        def send_page(self, html):
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(html.encode())

    with HTTPServer(("127.0.0.1", 0), Pages) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        state["url"] = f"http://127.0.0.1:{server.server_port}/"
        yield lambda: {"sign_ups": sign_ups}
        server.shutdown()
