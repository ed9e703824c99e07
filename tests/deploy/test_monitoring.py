"""The alert rules and the dashboard, against promtool and a real Prometheus that scrapes a real daemon."""

import json
import re
import shutil
import subprocess
import urllib.parse
import urllib.request
from contextlib import suppress

import pytest
import yaml

from snolink.daemon.monitoring.endpoints import serve_endpoints
from snolink.daemon.monitoring.health import Health
from snolink.deliver.metrics import DeliveryMetrics
from snolink.settings.daemon import Monitoring
from support.daemon import Agent, Bus, short_note
from support.kafka import wait_for
from support.needs import ROOT, free_port, need_programs
from support.triton import TritonServer

DEPLOY = ROOT / "deploy"
PROMETHEUS = DEPLOY / "prometheus"
RULES = [rule for group in yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"] for rule in group["rules"]]
PANELS = json.loads((DEPLOY / "grafana/dashboards/snolink.json").read_text())["panels"]
PANEL_QUERIES = [re.sub(r"\$__\w+", "5m", target["expr"]) for panel in PANELS for target in panel.get("targets", [])]
(TRIGGER,) = yaml.safe_load((DEPLOY / "kubernetes/autoscaled/scaling.yaml").read_text())["spec"]["triggers"]


def selectors(expression):
    """Each metric that the expression names, with its label matchers."""
    operands = re.sub(r"\b(?:by|on) \([^)]*\)", "()", expression)
    words = re.findall(r"\b[a-z_]\w*(?:\{[^}]*\}|\b(?!\s*\())", operands)
    return set(words) - {"and", "or", "unless", "offset"}


@pytest.mark.parametrize("arguments", ["check config prometheus.yml", "test rules alerts.test.yml"])
def test_promtool(arguments):
    need_programs("promtool")
    done = subprocess.run(["promtool", *arguments.split()], cwd=PROMETHEUS, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_fires_in_a_rule_test_and_has_its_part_of_the_runbook():
    names = [rule["alert"] for rule in RULES]
    assert set(re.findall(r'alertname="(\w+)"', (PROMETHEUS / "alerts.test.yml").read_text())) == set(names)
    assert re.findall(r"^### (Snolink\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE) == names
    assert [rule["annotations"]["runbook"] for rule in RULES] == [f"docs/runbook.md#{name.lower()}" for name in names]


class Prometheus:
    """Runs on the shipped configuration, with only the targets and the pace changed."""

    def __init__(self, folder, ports):
        config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "2s"}
        config["scrape_configs"] = [
            {"job_name": job["job_name"], "static_configs": [{"targets": [f"127.0.0.1:{ports[job['job_name']]}"]}]}
            for job in config["scrape_configs"]
        ]
        shutil.copytree(PROMETHEUS, folder)
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self._address = f"127.0.0.1:{free_port()}"
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={self._address}"]
        self._process = subprocess.Popen(["prometheus", *flags], cwd=folder)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def ask(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as answer:
            return json.load(answer)["data"]

    def values(self, query):
        return [float(series["value"][1]) for series in self.ask("query", query=query)["result"]]

    def wait_for(self, query):
        def has_answer():
            with suppress(OSError):  # it is still starting
                return self.values(query)

        return wait_for(has_answer, query)


def test_prometheus_scrapes_a_daemon_and_finds_all_that_rules_and_panels_name(kafka, tmp_path):
    need_programs("prometheus", "promtool")
    ports = {job: free_port() for job in ("snolink", "triton", "snolink-listen", "snolink-deliver")}
    health = Health(300)  # the deliverer would need a FHIR server, so only its metrics are served
    health.clear("group")
    with (
        TritonServer(flags=["--triton-metrics-port", ports["triton"]]) as triton,
        Bus(kafka) as bus,
        serve_endpoints(Monitoring(metrics_port=ports["snolink-deliver"]), DeliveryMetrics(health).registry, health),
        Prometheus(tmp_path / "prometheus", ports) as prometheus,
    ):
        agent = bus.start("--triton", triton.address, "--triton-timeout", 60, "--metrics-port", ports["snolink"])
        flags = ["--bootstrap-servers", kafka.address, "--input-topic", bus.input, "--listen-port", 0]
        bus.agents.insert(0, Agent([*flags, "--metrics-port", ports["snolink-listen"]], command="listen"))
        agent.ready()
        prometheus.wait_for("count(snolink_ready == 1) == 3")
        prometheus.wait_for('snolink_ready{job="snolink"} == 1 and on () count_over_time(nv_inference_count[5m]) > 1')
        bus.send(*map(short_note, range(5)), b"MSH|cut short")
        bus.settle()
        prometheus.wait_for(f"sum(snolink_conditions_total) == {len(bus.published())}")

        queries = [*PANEL_QUERIES, TRIGGER["metadata"]["query"]]
        named = {selector for query in (*queries, *(rule["expr"] for rule in RULES)) for selector in selectors(query)}
        assert 'snolink_spans_total{job="snolink", outcome="unlinked"}' in named
        assert [selector for selector in named if not prometheus.values(selector)] == []
        assert [query for query in queries if not prometheus.values(query)] == []

        loaded = {rule["name"]: rule["query"] for group in prometheus.ask("rules")["groups"] for rule in group["rules"]}
        assert len(loaded) == len(RULES)
        assert len(prometheus.values(loaded["SnolinkDeadLetters"])) == 1
        triton.kill()
        assert prometheus.wait_for(loaded["SnolinkDependencyDown"]) == [1]

        page = agent.get("/metrics")[1]
        lint = subprocess.run(["promtool", "check", "metrics"], input=page, capture_output=True, text=True)
        assert lint.returncode == 0, lint.stderr
