"""A Dask cluster that reads pieces of tables, and the ways in which it can fail."""

import io
import logging
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import islice
from typing import Any

from twosample_cli.data.read.files import File
from twosample_cli.errors import InputError, TwosampleError

# Speed of failing: long enough for a busy scheduler to answer, and for a worker to restart.
CONNECT_SECONDS, WORKER_SECONDS = 3.0, 5.0
POLL_SECONDS = 0.25
SILENT_SECONDS = 15.0  # after which a scheduler that keeps its connection open counts as lost
TASKS_A_THREAD = 3  # speed: keeps the workers busy, and bounds the results that wait


@contextmanager
def connected(address: str, paths: Sequence[str] = ()) -> Iterator[Cluster]:
    """A cluster that has workers, all of which can run this package and see `paths`."""
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install distributed.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address, or start one with "
            "`dask scheduler`."
        ) from error
    # Dask would log its own tracebacks above our message.
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        cluster = Cluster(client, address)
        cluster.check(paths)
        # An array's pieces travel inside their tasks, which Dask would warn of.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            yield cluster
    finally:
        with suppress(OSError):  # a lost scheduler cannot be told
            client.close(timeout=CONNECT_SECONDS)
        log.setLevel(level)


@dataclass(frozen=True)
class Cluster:
    client: Any
    address: str

    def map(self, work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Results in the items' order. Dask runs a lost worker's items again elsewhere."""
        with self._failures_named():
            futures = (self._submit(partial(work, item), item) for item in items)
            pending = deque(islice(futures, TASKS_A_THREAD * self._threads()))
            while pending:
                yield self._result(pending.popleft())
                pending.extend(islice(futures, 1))

    def check(self, paths: Sequence[str] = ()) -> None:
        ours = version("twosample-cli")

        def lack(paths: Sequence[str]) -> str | None:
            # Nested, so that it travels as code and runs where the package is missing.
            from importlib import import_module, metadata
            from pathlib import Path

            try:
                import_module("twosample_cli")
                theirs = metadata.version("twosample-cli")
            except ImportError:
                return f"cannot import twosample_cli. Install twosample-cli {ours} there"
            if theirs != ours:
                return f"has twosample-cli {theirs}. Install {ours} there"
            unseen = (path for path in paths if not Path(path).exists())
            return next((f"cannot see {path}. Give it the same path" for path in unseen), None)

        with self._failures_named():
            self._threads()
            found = {f"worker at {at}": why for at, why in self.client.run(lack, paths).items()}
            # The scheduler unpickles every task, though it reads no file.
            found[f"scheduler at {self.address}"] = self.client.run_on_scheduler(lack, ())
        for who, why in found.items():
            if why:
                raise TwosampleError(f"The Dask {who} {why}.")

    def _submit(self, task: Callable[[], Any], item: Any) -> Any:
        """A pipe, a workbook or an archive was copied to a file that only this machine sees."""
        return task if _reads_temporary(item) else self.client.submit(task, pure=False)

    def _result(self, future: Any) -> Any:
        if callable(future):
            return future()
        while True:
            try:
                return future.result(timeout=4 * POLL_SECONDS)
            except TimeoutError:
                if future.status == "error":  # the task's own, which would come again for ever
                    raise
                self._threads()
            except ImportError:  # a worker that joined after the check
                self.check()
                raise

    def _threads(self) -> int:
        """Of all workers, once there is one."""
        deadline = time.monotonic() + WORKER_SECONDS
        while True:
            if self.client.status != "running":
                raise ConnectionError
            if threads := self.client.sync(
                self.client.scheduler.ncores, callback_timeout=SILENT_SECONDS
            ):
                return sum(threads.values())
            if time.monotonic() > deadline:
                raise TwosampleError(
                    f"The Dask cluster has no workers. Start one with `dask worker {self.address}`."
                )
            time.sleep(POLL_SECONDS)

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise TwosampleError(
                "Dask workers died again and again on one piece of the data. See their logs; "
                "they may need more memory."
            ) from None
        except TwosampleError:
            raise
        except Exception as error:
            # Dask reports a lost scheduler by many errors, some of them bare.
            lost = isinstance(error, CancelledError | ConnectionError | TimeoutError)
            if not lost and self.client.status == "running":
                raise
            raise TwosampleError(
                f"The Dask scheduler at {self.address} was lost. Start it, and run this again."
            ) from None


def _reads_temporary(item: Any) -> bool:
    """Pickling visits every file that a piece holds, however it is wrapped."""
    found = []

    class Finder(pickle.Pickler):
        def persistent_id(self, own: Any) -> None:
            if isinstance(own, File) and own.temporary:
                found.append(own)

    Finder(io.BytesIO(), 5, buffer_callback=lambda _: None).dump(item)
    return bool(found)
