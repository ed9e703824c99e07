"""`snolink replay`"""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from snolink.cli.messages import say
from snolink.cli.options import with_settings
from snolink.errors import SetupError
from snolink.ledger.records import digest
from snolink.notes.files.archives import refuse_inside
from snolink.replay.checkpoint import terms_of
from snolink.replay.folder import REJECTS, Folder, open_folder
from snolink.replay.sources import Archive, ReplaySource
from snolink.replay.to_folder import AUDIT, RESULTS, link_to_folder, linking_terms
from snolink.replay.workers import core_count
from snolink.settings.kafka import KafkaSettings
from snolink.settings.linking import LinkingSettings
from snolink.settings.output import LedgerSettings, OutputSettings
from snolink.settings.reading import ReadingSettings
from snolink.settings.replay import ReplaySettings
from snolink.settings.triton import TritonSettings

_REGISTRY_ACCESS = ("schema_registry_user", "schema_registry_password", "schema_registry_ca_file")


@with_settings
def replay(
    *,
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH", help="Files and folders.")] = None,
    replay: ReplaySettings,
    output: OutputSettings,
    reading: ReadingSettings,
    linking: LinkingSettings,
    ledger: LedgerSettings,
    triton: TritonSettings,
    kafka: KafkaSettings,
) -> None:
    """Link an archive into a folder, or feed it to the daemon. The same command goes on after any stop."""
    paths = paths or []
    source = _source(paths, replay, reading, kafka)
    terms = terms_of(replay, "out", "rate", "workers") | terms_of(reading, *_REGISTRY_ACCESS)
    out = replay.out or _state_folder([str(Path(path).resolve()) for path in paths], terms, kafka.bootstrap_servers)
    refuse_inside(paths, out, ledger.ledger)
    if replay.to_topic:
        from snolink.kafka.client.cluster import KafkaCluster
        from snolink.replay.to_topic import send_to_topic
        from snolink.replay.topic_writer import TopicWriter

        with TopicWriter(KafkaCluster(kafka), replay.to_topic) as writer, open_folder(out, [], terms) as folder:
            _greet(folder)
            send_to_topic(source, folder, writer, reading, replay.rate)
            folder.finish(source.mark().position)
    else:
        if output.caution:
            say(output.caution)
        names = [*RESULTS[output.format], *([AUDIT] if replay.audit else [])]
        with open_folder(out, names, terms | linking_terms(linking, output), ledger.ledger) as folder:
            _greet(folder)
            link_to_folder(source, folder, (reading, linking, triton, output), replay.workers or core_count())
            folder.finish(source.mark().position)
    summary = folder.checkpoint.summary
    say(str(summary))
    if summary.any_rejected:
        say(f"{out / REJECTS} lists the rejects")
        raise typer.Exit(1)


def _source(paths: list[str], replay: ReplaySettings, reading: ReadingSettings, kafka: KafkaSettings) -> ReplaySource:
    if bool(paths) == bool(replay.from_topic):
        raise SetupError("say what to read: either PATH... or --from-topic TOPIC")
    if not replay.from_topic:
        return Archive(paths, reading)
    from snolink.kafka.client.cluster import KafkaCluster
    from snolink.replay.topic_source import TopicSource

    return TopicSource(KafkaCluster(kafka), replay.from_topic, replay.since, replay.until, reading)


def _state_folder(*command: Any) -> Path:
    """The same command finds its checkpoint again, and another command never does."""
    home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(home, "snolink", f"replay-{digest(ascii(command))[:12]}")


def _greet(folder: Folder) -> None:
    done = folder.checkpoint.summary.records
    say(f"going on after {done:,} records, in {folder.path}" if done else f"writing to {folder.path}")
