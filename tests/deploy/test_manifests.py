"""The image, Compose, Kubernetes and systemd files: through their own tools, and against snolink's real settings."""

import json
import re
import subprocess
import tomllib

import kubernetes_validate
import pytest
import yaml

from snolink.serving.installation import find_installation
from snolink.settings import sources
from snolink.settings.daemon import DaemonSettings
from snolink.settings.deliver import DeliverSettings, FhirServerSettings
from snolink.settings.kafka import KafkaSettings
from snolink.settings.listen import ListenSettings
from snolink.settings.reading import ReadingSettings
from snolink.settings.serve import ServeSettings
from snolink.settings.triton import TritonSettings
from support.needs import ROOT, SNOLINK, need, need_programs
from support.triton import need_triton

DEPLOY = ROOT / "deploy"
GROUPS = (DaemonSettings, KafkaSettings, TritonSettings)


def output(*command):
    need_programs(command[0])
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def checked_settings(values, groups=GROUPS):
    """The groups that a command would make. A file that is named stands for any file that exists."""
    assert set(values) <= {name for group in groups for name in group.model_fields}
    values = {name: __file__ if name.endswith("_file") else value for name, value in values.items()}
    return [sources.resolve(group, values, {}) for group in groups]


def assert_triton_knows(command):
    need_triton()
    usage = subprocess.run([find_installation().program, "--help"], capture_output=True, text=True).stderr
    assert command[0] == "tritonserver"
    assert {flag.partition("=")[0] for flag in command[1:]} <= set(re.findall(r"^  (--[\w-]+)", usage, re.MULTILINE))


def assert_triton_is_safe_and_exact(image, command, environment):
    """Images before 25.07 can be taken over through their HTTP port. Triton's metrics follow its HTTP address."""
    assert re.fullmatch(r"nvcr.io/nvidia/tritonserver:(\d\d\.\d\d)-py3", image)[1] >= "25.07"
    assert {"--allow-http=false", "--metrics-address=0.0.0.0"} <= set(command)
    assert environment["NVIDIA_TF32_OVERRIDE"] == "0"
    assert_triton_knows(command)


def compose_services(profile):
    need(not output("docker-compose", "version", "--short").startswith("1."), "Compose 2")
    command = ["docker-compose", "-f", DEPLOY / "compose.yaml", "--profile", profile, "config", "--format", "json"]
    return json.loads(output(*command))["services"]


@pytest.mark.parametrize(("profile", "tritons"), [("gpu", {"stage", "triton"}), ("cpu", {"triton-cpu"})])
def test_compose_wires_the_agent_to_its_services_and_opens_only_loopback(profile, tritons):
    services = compose_services(profile)
    assert set(services) == {"kafka", "topics", "agent", "prometheus", "grafana"} | tritons
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert all((ROOT / mount["source"]).is_dir() for mount in mounts if mount["type"] == "bind")

    variables = services["agent"]["environment"]
    daemon, kafka, triton = checked_settings({k.removeprefix("SNOLINK_").lower(): v for k, v in variables.items()})
    assert f"://{kafka.bootstrap_servers}" in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert f"in {' '.join([daemon.input_topic, *daemon.published_topics])} " in services["topics"]["command"][0]
    jobs = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    assert jobs[0]["dns_sd_configs"][0]["port"] == daemon.metrics_port

    if profile == "gpu":
        assert_triton_is_safe_and_exact(*(services["triton"][part] for part in ("image", "command", "environment")))
    else:
        _, *flags = services["triton-cpu"]["command"]
        serve = ServeSettings(**{k[2:].replace("-", "_"): v for k, v in zip(flags[::2], flags[1::2], strict=True)})
        (host,) = services["triton-cpu"]["networks"]["default"]["aliases"]
        assert triton.triton == f"{host}:{serve.grpc_port}"
        assert jobs[1]["static_configs"][0]["targets"] == [f"{host}:{serve.triton_metrics_port}"]


def test_compose_wires_the_listener_and_the_deliverer():
    services = compose_services("chart")
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}

    def settings(service, group):
        variables = services[service]["environment"]
        return sources.resolve(group, {k.removeprefix("SNOLINK_").lower(): v for k, v in variables.items()}, {})

    listen, delivery = settings("listen", ListenSettings), settings("deliver", DeliverSettings)
    assert listen.listen_port == services["listen"]["ports"][0]["target"]
    hapi_port = services["hapi"]["ports"][0]["target"]
    assert settings("deliver", FhirServerSettings).fhir_server == f"http://hapi:{hapi_port}/fhir"
    made = re.search("for topic in (.*);", services["topics"]["command"][0])[1].split()
    assert {listen.input_topic, delivery.deliver_topic, delivery.undelivered_topic} <= set(made)
    jobs = {
        job["job_name"]: job
        for job in yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    }
    for name, own in {"listen": listen, "deliver": delivery}.items():
        assert jobs[f"snolink-{name}"]["dns_sd_configs"] == [{"names": [name], "type": "A", "port": own.metrics_port}]
        assert own.metrics_host == "0.0.0.0"


@pytest.fixture(scope="module")
def cluster():
    texts = [
        output("kubectl", "kustomize", DEPLOY / "kubernetes" / name) for name in ("autoscaled", "listen", "deliver")
    ]
    rendered = [resource for text in texts for resource in yaml.safe_load_all(text)]
    return {(each["kind"], each["metadata"]["name"]): each for each in rendered}


def test_kubernetes_resources_fit_their_schemas(cluster):
    custom = {"PodMonitor", "ScaledObject"}  # their schemas come with their operators
    own = [resource for (kind, _), resource in cluster.items() if kind not in custom]
    assert len(own) == 10
    for resource in own:
        kubernetes_validate.validate(resource, "1.34", strict=True)


def test_kubernetes_wires_the_agent_to_its_settings_and_its_model(cluster):
    agent, server = (cluster["Deployment", name]["spec"]["template"]["spec"] for name in ("snolink", "snolink-triton"))
    (container,) = agent["containers"]
    (settings,) = (volume["configMap"]["name"] for volume in agent["volumes"] if "configMap" in volume)
    values = tomllib.loads(cluster["ConfigMap", settings]["data"]["snolink.toml"])
    assert values.pop("format_version") == sources.FORMAT_VERSION
    daemon, _, triton = checked_settings(values)

    assert container["ports"] == [{"name": "metrics", "containerPort": daemon.metrics_port}]
    assert daemon.metrics_host == "0.0.0.0"  # probes come from outside the pod
    mounted = tuple(f"{mount['mountPath']}/" for mount in container["volumeMounts"])
    assert all(value.startswith(mounted) for name, value in values.items() if name.endswith(("_file", "_dir")))
    assert triton.triton == f"snolink-triton:{cluster['Service', 'snolink-triton']['spec']['ports'][0]['port']}"
    assert container["image"] in [stage["image"] for stage in server["initContainers"]]
    assert [stage["args"] for stage in server["initContainers"]] == [["serve", "--stage", "/models"]] * 2


@pytest.mark.parametrize(
    ("command", "groups"),
    [("listen", [ListenSettings]), ("deliver", [DeliverSettings, FhirServerSettings, ReadingSettings])],
)
def test_kubernetes_wires_the_listener_and_the_deliverer(cluster, command, groups):
    template = cluster["Deployment", f"snolink-{command}"]["spec"]["template"]
    (container,) = template["spec"]["containers"]
    (name,) = (volume["configMap"]["name"] for volume in template["spec"]["volumes"] if "configMap" in volume)
    values = tomllib.loads(cluster["ConfigMap", name]["data"]["snolink.toml"])
    assert (container["args"], values.pop("format_version")) == ([command], sources.FORMAT_VERSION)
    own, *_ = checked_settings(values, [*groups, KafkaSettings])

    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert (ports["metrics"], own.metrics_host) == (own.metrics_port, "0.0.0.0")
    mounted = tuple(f"{mount['mountPath']}/" for mount in container["volumeMounts"])
    assert all(value.startswith(mounted) for name, value in values.items() if name.endswith("_file"))
    assert (
        cluster["PodMonitor", f"snolink-{command}"]["spec"]["selector"]["matchLabels"] == template["metadata"]["labels"]
    )
    agent = tomllib.loads((DEPLOY / "kubernetes/base/snolink.toml").read_text())
    if command == "listen":
        assert (own.input_topic, own.listen_port) == (agent["input_topic"], ports["mllp"])
        assert own.listen_ca_file  # or anyone who reaches the port could chart a diagnosis
    else:
        assert own.deliver_topic == agent["output_topic"]


def test_kubernetes_reaches_triton_only_over_tls(cluster):
    agent, server = (cluster["Deployment", name]["spec"]["template"]["spec"] for name in ("snolink", "snolink-triton"))
    (triton,) = server["containers"]
    environment = {each["name"]: each["value"] for each in triton["env"]}
    assert_triton_is_safe_and_exact(triton["image"], triton["command"], environment)
    flags = dict(flag.split("=") for flag in triton["command"] if "=" in flag)
    (mount,) = (each["mountPath"] for each in triton["volumeMounts"] if each["name"] == "tls")
    assert (flags["--grpc-use-ssl"], flags["--grpc-server-key"]) == ("true", f"{mount}/tls.key")
    assert "triton_ca_file" in tomllib.loads((DEPLOY / "kubernetes/base/snolink.toml").read_text())
    (shared,) = (each["secret"] for each in agent["volumes"] if each["name"] == "triton")
    assert [item["key"] for item in shared["items"]] == ["ca.crt"]  # the agents never see Triton's key


def test_the_systemd_unit_is_valid_and_confined(tmp_path):
    unit = tmp_path / "snolink.service"
    unit.write_text((DEPLOY / "systemd/snolink.service").read_text().replace("/opt/snolink/bin/snolink", SNOLINK))
    assert output("systemd-analyze", "verify", unit) == ""
    output("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)
    daemon, _, _ = checked_settings(sources.read_file(DEPLOY / "systemd/snolink.toml"))
    assert f"StateDirectory={daemon.state_dir.relative_to('/var/lib')}\n" in unit.read_text()


def test_the_image_gets_what_the_wheel_needs_and_runs_without_root_or_torch():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = [*project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"], "pyproject.toml"]
    needed += [project["project"]["readme"], *project["project"]["license-files"]]
    admitted = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {path.partition("/")[0] for path in needed} == set(admitted)
    installed = project["project"]["dependencies"] + project["project"]["optional-dependencies"]["serve"]
    assert not [name for name in installed if "torch" in name]
    assert re.findall(r"^USER (\d+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE) == ["10001"]
