"""The chart, through `helm`. Its arguments are then given to the binary."""

import os
import secrets
import subprocess

import pytest
import yaml
from hosting import ROOT, Signer, certify, key_set
from network import Network, address

CHART = ROOT / "deploy/helm/recant"
SECURE = [
    "tls.secretName=tls",
    "tokens.jwksConfigMap=keys",
    "tokens.issuer=https://issuer.invalid",
    "tokens.audience=recant",
]
EVERYTHING = [
    "otlp.url=http://127.0.0.1:0/",
    "otlp.headersSecret=otlp",
    "kafka.brokers=127.0.0.1:0",
    "kafka.configSecret=kafka",
    "limits.maxSeries=2000000",
]


def helm(command, settings):
    flags = [f"--set={setting}" for setting in settings]
    command = ["helm", *command.split(), CHART, *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def rendered(settings):
    done = helm("template test", settings)
    assert done.returncode == 0, done.stderr
    return {found["kind"]: found["spec"] for found in yaml.safe_load_all(done.stdout)}


@pytest.mark.parametrize("settings", [[], ["insecure=true"], SECURE + EVERYTHING])
def test_the_chart_lints_and_renders(settings):
    assert helm("lint --strict", settings).returncode == 0
    objects = rendered(settings)
    labels = objects["StatefulSet"]["template"]["metadata"]["labels"]
    assert objects["Service"]["selector"].items() <= labels.items()
    pod = objects["StatefulSet"]["template"]["spec"]
    [container] = pod["containers"]
    assert pod["securityContext"]["runAsNonRoot"] and container["resources"]["limits"]
    assert ("--insecure" in container["args"]) == (settings == ["insecure=true"])
    scheme = "HTTPS" if len(settings) > 1 else "HTTP"
    for probe in "startupProbe", "readinessProbe", "livenessProbe":
        assert container[probe]["httpGet"]["scheme"] == scheme
    claims = objects["StatefulSet"]["volumeClaimTemplates"]
    volumes = [*(claim["metadata"] for claim in claims), *(pod["volumes"] or [])]
    mounts = container["volumeMounts"]
    assert [mount["name"] for mount in mounts] == [volume["name"] for volume in volumes]


@pytest.mark.parametrize("others", [[], SECURE])
def test_variables_and_volumes_can_be_added(others):
    settings = [
        "extraEnv[0].name=SSL_CERT_FILE",
        "extraEnv[0].value=/authority/a: #b",
        "extraVolumes[0].name=authority",
        "extraVolumes[0].configMap.name=ours",
        "extraVolumeMounts[0].name=authority",
        "extraVolumeMounts[0].mountPath=/authority",
    ]
    pod = rendered(others + settings)["StatefulSet"]["template"]["spec"]
    [container] = pod["containers"]
    assert container["env"] == [{"name": "SSL_CERT_FILE", "value": "/authority/a: #b"}]
    assert container["volumeMounts"][-1] == {
        "name": "authority",
        "mountPath": "/authority",
    }
    assert pod["volumes"][-1] == {"name": "authority", "configMap": {"name": "ours"}}


def test_the_binary_starts_with_the_chart_s_arguments(tmp_path):
    pod = rendered(SECURE + EVERYTHING)["StatefulSet"]["template"]["spec"]
    [container] = pod["containers"]
    for mount in container["volumeMounts"]:
        (tmp_path / mount["mountPath"][1:]).mkdir(parents=True)
    keys = tmp_path / "etc/recant"
    certify(keys / "tls")
    (keys / "jwks/jwks.json").write_text(key_set(Signer("a")))
    (keys / "otlp/headers").write_text("a=b\n")
    (keys / "kafka/config").write_text("linger.ms=1\n")

    def moved(argument):
        flag, _, value = argument.partition("=")
        if flag in ("--listen", "--metrics"):
            return f"{flag}=127.0.0.1:0"
        return f"{flag}={tmp_path}{value}" if value.startswith("/") else argument

    command = [os.environ["RECANT_BINARY"], *map(moved, container["args"])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        first_line = service.stderr.readline()
        service.terminate()
    assert "gRPC on https://" in first_line and service.returncode == 0


def test_the_pods_of_a_job_give_one_result_with_the_chart_s_arguments(tmp_path):
    job = "job.args={group,sales,--agg,sum:$(a),-o,out.csv},job.state=state"
    settings = [job, "job.claimName=files", "job.secretName=peers"]
    assert helm("lint --strict", settings).returncode == 0
    objects = rendered(settings)
    assert objects.keys() == {"Service", "Job"}
    assert objects["Service"]["clusterIP"] == "None"
    pod = objects["Job"]["template"]["spec"]
    [container] = pod["containers"]
    mounts = [mount["name"] for mount in container["volumeMounts"]]
    assert mounts == [volume["name"] for volume in pod["volumes"]]

    (tmp_path / "sales").mkdir()
    for day in range(5):
        (tmp_path / f"sales/{day}.csv").write_text(f"$(a)\n{day}\n")
    (tmp_path / "secret").write_text(secrets.token_hex(32))
    pods, name = range(objects["Job"]["completions"]), pod["subdomain"]
    line = " ".join(container["args"]).replace("/etc/recant/peers/", "")
    for host in pods:
        host_name = f"{name}-{host}.{name}.default.svc.cluster.local"
        line = line.replace(host_name, address(host))

    def command(host):
        own = line.replace("$(JOB_COMPLETION_INDEX)", str(host)).replace("$$", "$")
        return [os.environ["RECANT_BINARY"], *own.split()]

    with Network(delay=0, loss=0) as network:
        processes = [network.start(host, command(host), cwd=tmp_path) for host in pods]
        assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert (tmp_path / "out.csv").read_text() == "sum_$(a)\n10\n"
