"""Runs `recant serve` with TLS and tokens, for Python's grpcio. PyJWT is the issuer."""

import importlib
import json
import os
import re
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from grpc_tools import protoc

ROOT = Path(__file__).parents[2]
ISSUER, AUDIENCE = "https://issuer.invalid", "recant"

STUBS = tempfile.TemporaryDirectory()
flags = [f"--{kind}_out={STUBS.name}" for kind in ("python", "grpc_python")]
schemas = [str(path) for path in (ROOT / "proto").rglob("*.proto")]
assert protoc.main(["protoc", f"-I{ROOT}/proto", *flags, *schemas]) == 0
sys.path.append(STUBS.name)
recant = importlib.import_module("recant")
recant.__path__.append(f"{STUBS.name}/recant")
api = importlib.import_module("recant.aggregator.v1.aggregator_pb2")
stubs = importlib.import_module("recant.aggregator.v1.aggregator_pb2_grpc")


class Signer:
    def __init__(self, kid, algorithm="ES256"):
        self.kid, self.algorithm = kid, algorithm
        self.key = {
            "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
            "RS256": lambda: rsa.generate_private_key(65537, 2048),
            "EdDSA": ed25519.Ed25519PrivateKey.generate,
        }[algorithm]()

    def jwk(self):
        method = jwt.get_algorithm_by_name(self.algorithm)
        jwk = method.to_jwk(self.key.public_key(), as_dict=True)
        return jwk | {"kid": self.kid, "alg": self.algorithm}

    def token(self, *roles, **changes):
        payload = claims(*roles, **changes)
        return jwt.encode(payload, self.key, self.algorithm, {"kid": self.kid})


def claims(*roles, **changes):
    """A change to None leaves the claim out."""
    usual = {"iss": ISSUER, "aud": AUDIENCE, "exp": time.time() + 900, "roles": roles}
    return {name: v for name, v in (usual | changes).items() if v is not None}


def key_set(*signers):
    return json.dumps({"keys": [signer.jwk() for signer in signers]})


def certify(folder):
    """Writes a certificate for loopback that is its own authority, and its key."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        " -keyout tls.key -out tls.crt -subj /CN=localhost"
        " -addext subjectAltName=DNS:localhost,IP:127.0.0.1"
        " -addext basicConstraints=critical,CA:FALSE"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


class Service:
    """`self.admin` is a stub with an admin's token."""

    def __init__(self, folder, *flags, jwks="keys.json", signer=None):
        self.folder, self.signer = folder, signer or Signer("first")
        certify(folder)
        (folder / "keys.json").write_text(key_set(self.signer))
        line = (
            "serve --state state --metrics 127.0.0.1:0"
            " --tls-cert tls.crt --tls-key tls.key"
            f" --jwks {jwks} --issuer {ISSUER} --audience {AUDIENCE}"
        )
        self.command = [os.environ["RECANT_BINARY"], *line.split(), *flags]
        self.start("127.0.0.1:0")

    def start(self, address):
        self.process = subprocess.Popen(
            [*self.command, "--listen", address],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.log = ""
        while "gRPC on" not in self.log:
            line = self.process.stdout.readline()
            assert line, self.log
            self.log += line
        self.address, self.metrics = re.findall(r"https://([\d.:]+)", self.log)
        self.admin = stubs.AggregatorServiceStub(
            self.channel(self.signer.token("admin"))
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.log += self.process.communicate()[0]

    def restart(self):
        """Kills it, and starts it again at the same address."""
        self.__exit__()
        self.start(self.address)

    def connect(self, token=None, **options):
        """A session of the Python package's, by default an admin's."""
        token, ca = token or self.signer.token("admin"), self.folder / "tls.crt"
        return recant.connect(self.address, token=token, ca=ca, **options)

    def channel(self, token=None):
        tls = grpc.ssl_channel_credentials((self.folder / "tls.crt").read_bytes())
        if token is not None:
            bearer = grpc.access_token_call_credentials(token)
            tls = grpc.composite_channel_credentials(tls, bearer)
        return grpc.secure_channel(self.address, tls)

    def page(self, path, token=None):
        """The status and the body, over HTTP/1.1."""
        headers = {} if token is None else {"Authorization": f"Bearer {token}"}
        request = urllib.request.Request(f"https://{self.metrics}{path}", None, headers)
        context = ssl.create_default_context(cafile=self.folder / "tls.crt")
        try:
            with urllib.request.urlopen(request, context=context) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()

    def create(self, name, agg="count", key=("host",), **window):
        window = api.WindowOptions(time="t", **{"size": "1m"} | window)
        options = api.JobOptions(key=key, agg=[agg], window=window)
        self.admin.CreateJob(api.CreateJobRequest(name=name, options=options))

    def add(self, job, rows):
        lines = [rows[0].keys(), *(map(str, row.values()) for row in rows)]
        text = "\n".join(",".join(line) for line in lines)
        return self.admin.AddChanges(api.AddChangesRequest(job=job, rows=text.encode()))

    def problems(self):
        jobs = self.admin.ListJobs(api.ListJobsRequest()).jobs
        return [problem for job in jobs for problem in job.problems]


@contextmanager
def web_server(answer):
    """Serves `answer(headers, body)`, a status and bytes, on loopback. Gives its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = answer(self.headers, sent)
            self.send_response(status)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def eventually(holds):
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline, "it never came to hold"
        time.sleep(0.1)
