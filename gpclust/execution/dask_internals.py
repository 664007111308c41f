"""All that gpclust uses of Dask beyond its documentation: a client's event loop, and raw calls."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple, cast

from distributed import Client, Worker
from distributed.actor import ProxyRPC
from distributed.protocol import to_serialize
from distributed.utils import silence_logging_cmgr as silence_logging  # noqa: F401

_REACH_SECONDS = 2.0
_CODE = "gpclust"


class WorkerState(NamedTuple):
    nanny: str | None
    # Dask has paused it for its memory, and it runs nothing whose end could free some.
    is_stalled: bool
    code: dict[str, str] | None  # as it was announced


def announce_code(worker: Worker, code: dict[str, str]) -> None:
    """Before the worker joins. The scheduler then lists this among its facts."""
    worker.startup_information[_CODE] = lambda _: code


def start_on_loop(client: Client, call: Coroutine[Any, Any, Any]) -> Future[Any]:
    return asyncio.run_coroutine_threadsafe(call, cast(Any, client.loop).asyncio_loop)


def scheduler_events(client: Client, timeout: float) -> Any:
    return client.sync(client.scheduler.events, topic="scheduler", callback_timeout=timeout)


def worker_states(client: Client, timeout: float) -> dict[str, WorkerState]:
    """By address. `Client.scheduler_info` has no timeout, and may give an old answer."""
    identity = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=timeout)
    states = {}
    for address, facts in identity["workers"].items():
        counts = facts["metrics"].get("task_counts", {})
        is_running = bool(counts.get("executing") or counts.get("long-running"))
        is_stalled = facts["status"] == "paused" and not is_running
        states[address] = WorkerState(facts["nanny"], is_stalled, facts.get(_CODE))
    return states


def tasks_held(client: Client, workers: set[str], timeout: float) -> set[object]:
    """The keys of the tasks that these workers were given, or none if there is no answer."""
    with suppress(OSError):
        held = client.sync(client.scheduler.processing, callback_timeout=timeout)
        return {key for worker in workers for key in held.get(worker, ())}
    return set()


def nanny_log(client: Client, nanny: str, timeout: float) -> Any:
    """Levels and lines, the newest first."""
    request = {"op": "get_logs"}
    return client.sync(client.scheduler.proxy, worker=nanny, msg=request, callback_timeout=timeout)


async def route_to_actor(client: Client, worker: str, key: Any) -> Any:
    """Straight to the worker, unless a firewall or a tunnel leaves only the scheduler open."""
    if client.direct_to_workers is not False:
        direct = client.rpc(worker)
        with suppress(Exception):
            question = direct.actor_attribute(actor=key, attribute="__doc__")
            if (await asyncio.wait_for(question, _REACH_SECONDS))["status"] == "OK":
                return direct
    return ProxyRPC(client.scheduler, worker)


async def call_actor(route: Any, key: Any, method: str, argument: bytes) -> Any:
    arguments = [to_serialize(argument)]
    reply = await route.actor_execute(actor=key, function=method, args=arguments, kwargs={})
    return reply["result"]
