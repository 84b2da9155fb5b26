"""TLS, tokens and roles."""

import base64
import json
import ssl
import time

import grpc
import jwt
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from hosting import (
    Service,
    Signer,
    api,
    certify,
    claims,
    eventually,
    key_set,
    web_server,
)

AGGREGATOR = api.DESCRIPTOR.services_by_name["AggregatorService"]
REFLECTION = "/grpc.reflection.{}.ServerReflection/ServerReflectionInfo"
CALLS = [f"/{AGGREGATOR.full_name}/{method.name}" for method in AGGREGATOR.methods]
CALLS += [REFLECTION.format(version) for version in ("v1", "v1alpha")]
REFUSALS = {StatusCode.UNAUTHENTICATED, StatusCode.PERMISSION_DENIED}


def outcomes(service, token, calls=CALLS):
    """The status of each call, by its name, for an empty request."""

    def status(path):
        answers = channel.unary_stream(path)(b"", timeout=60)
        try:
            list(answers)
        except grpc.RpcError:
            pass
        service.log += answers.details() or ""
        return answers.code()

    with service.channel(token) as channel:
        return {path: status(path) for path in calls}


def is_accepted(service, token):
    call = f"/{AGGREGATOR.full_name}/ListJobs"
    return outcomes(service, token, [call]) == {call: StatusCode.OK}


def bad_tokens(signer):
    good = signer.token("admin")
    header, _, signature = signer.token("reader").split(".")
    secret = json.dumps(signer.jwk())[1:]
    return {
        "missing": None,
        "nonsense": "not-a-token",
        "expired": signer.token("admin", exp=int(time.time()) - 2),
        "everlasting": signer.token("admin", exp=None),
        "early": signer.token("admin", nbf=int(time.time()) + 600),
        "unsigned": jwt.encode(claims("admin"), None, "none", {"kid": signer.kid}),
        "cut short": good.rsplit(".", 1)[0] + ".",
        "altered": f"{header}.{good.split('.')[1]}.{signature}",
        "another key": Signer(signer.kid).token("admin"),
        "public key as secret": jwt.encode(claims("admin"), secret, "HS256"),
        "another issuer": signer.token("admin", iss="https://other.invalid"),
        "no issuer": signer.token("admin", iss=None),
        "another audience": signer.token("admin", aud="other"),
        "no audience": signer.token("admin", aud=None),
    }


def test_bad_tokens_are_refused_everywhere_but_the_health_checks(tmp_path):
    with Service(tmp_path) as service:
        tokens = bad_tokens(service.signer)
        for name, token in tokens.items():
            found = set(outcomes(service, token).values())
            assert found == {StatusCode.UNAUTHENTICATED}, name
            assert service.page("/metrics", token)[0] == 401, name
            assert service.page("/healthz", token)[0] == 200
            health = health_pb2_grpc.HealthStub(service.channel(token))
            for checked in "", AGGREGATOR.full_name:
                answer = health.Check(health_pb2.HealthCheckRequest(service=checked))
                assert answer.status == answer.SERVING
        tokens["good"] = service.signer.token("admin")
        assert is_accepted(service, tokens["good"])
    parts = {part for token in tokens.values() if token for part in token.split(".")}
    assert not any(part and part in service.log for part in parts)


@pytest.mark.parametrize(
    ("roles", "allowed"),
    [
        ([], ""),
        (["Admin", "administrator"], ""),
        (["reader"], "ListJobs GetWindows Subscribe ServerReflectionInfo metrics"),
        (["writer"], "AddChanges AddTransaction ServerReflectionInfo"),
        (["admin"], " ".join([*(call.split("/")[2] for call in CALLS), "metrics"])),
    ],
)
def test_each_role_may_make_only_its_own_calls(tmp_path, roles, allowed):
    with Service(tmp_path) as service:
        token = service.signer.token(*roles)
        for call, status in outcomes(service, token).items():
            is_allowed = call.split("/")[2] in allowed.split()
            assert {status} & REFUSALS == (
                set() if is_allowed else {StatusCode.PERMISSION_DENIED}
            ), call
        expected = 200 if "metrics" in allowed else 403
        assert service.page("/metrics", token)[0] == expected


def test_roles_may_be_a_scope_in_any_claim(tmp_path):
    with Service(tmp_path, "--roles-claim", "access.scope") as service:
        token = service.signer.token(access={"scope": "email reader"})
        assert is_accepted(service, token)
        assert not is_accepted(service, service.signer.token("reader"))


@pytest.mark.parametrize("place", ["file", "url"])
def test_keys_rotate_without_a_restart(tmp_path, place):
    old, new, odd = Signer("old", "RS256"), Signer("new", "EdDSA"), Signer("odd")
    keys = tmp_path / "keys.json"
    with (
        web_server(lambda *_: (200, keys.read_bytes())) as url,
        Service(tmp_path, jwks=url if place == "url" else keys, signer=old) as service,
    ):
        assert is_accepted(service, old.token("reader"))
        other = jwt.encode(claims("reader"), old.key, "PS256", {"kid": "old"})
        assert not is_accepted(service, other)
        assert not is_accepted(service, new.token("reader"))

        secret = b"a secret that anyone who reads the set has"
        shared = {"kty": "oct", "k": base64.urlsafe_b64encode(secret).decode()}
        unusable = [{"kty": "new"}, shared, odd.jwk() | {"use": "enc"}]
        keys.write_text(json.dumps({"keys": [*unusable, new.jwk()]}))
        assert is_accepted(service, new.token("reader"))
        assert not is_accepted(service, old.token("reader"))
        assert not is_accepted(service, odd.token("reader"))
        assert not is_accepted(service, jwt.encode(claims("reader"), secret, "HS256"))

        keys.write_text("{")
        assert not is_accepted(service, old.token("reader"))
        assert is_accepted(service, new.token("reader"))


def test_a_renewed_certificate_and_a_withdrawn_key_take_effect_unasked(tmp_path):
    def is_trusted():
        try:
            return service.page("/healthz")[0] == 200
        except OSError as error:
            assert isinstance(error.reason, ssl.SSLCertVerificationError)
            return False

    with Service(tmp_path) as service:
        certify(tmp_path)
        (tmp_path / "keys.json").write_text(key_set())
        eventually(is_trusted)
        eventually(lambda: not is_accepted(service, service.signer.token("reader")))


def test_a_subscription_ends_with_its_token(tmp_path):
    with Service(tmp_path) as service:
        service.create("j")
        channel = service.channel(service.signer.token("reader", exp=time.time() + 4))
        request = api.SubscribeRequest(job="j").SerializeToString()
        path = f"/{AGGREGATOR.full_name}/Subscribe"
        answers = channel.unary_stream(path)(request, timeout=60)
        assert api.SubscribeResponse.FromString(next(answers)).snapshot
        with pytest.raises(grpc.RpcError, match="expired"):
            next(answers)


def test_a_client_without_tls_gets_nothing(tmp_path):
    with Service(tmp_path) as service, pytest.raises(grpc.RpcError) as refusal:
        health = health_pb2_grpc.HealthStub(grpc.insecure_channel(service.address))
        health.Check(health_pb2.HealthCheckRequest(), timeout=60)
    assert refusal.value.code() == StatusCode.UNAVAILABLE


def test_reflection_describes_the_service_and_what_it_imports(tmp_path):
    with Service(tmp_path) as service:
        channel = service.channel(service.signer.token("writer"))
        database = ProtoReflectionDescriptorDatabase(channel)
        assert AGGREGATOR.full_name in database.get_services()
        schema = database.FindFileContainingSymbol(AGGREGATOR.full_name)
        assert len(schema.service[0].method) == len(AGGREGATOR.methods)
        assert database.FindFileByName(schema.dependency[0]).package == "recant.v1"
