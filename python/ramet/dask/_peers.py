"""Messages between the ranks of a job, over the connections that Dask's workers accept anyway."""

import asyncio
import contextlib
import io
import pickle
import queue
from collections.abc import Sequence
from typing import Any

import numpy as np
from distributed.comm import connect
from distributed.protocol import to_serialize
from numpy.typing import NDArray

from .._collective import Ranks
from .._library import RametError

_HANDLER = "ramet_deliver"
# Below this size, a message costs more than its bytes do.
_SMALL_BYTES = 1 << 17


class Interrupted(RametError):
    """A rank's part has ended because another rank or the client has gone."""


class Peers(Ranks):
    """One worker's end of a job. Its training thread calls the methods that block; the others
    belong to the worker's event loop."""

    ends_all_on_failure = True

    def __init__(self, worker: Any, job: str, addresses: Sequence[str]) -> None:
        self.rank, self.size = addresses.index(worker.address), len(addresses)
        self.failure: str | None = None
        self._worker, self._job, self._addresses = worker, job, addresses
        self._loop = asyncio.get_running_loop()

        # Recursive doubling pairs up a power of two of ranks. Each of the rest has one of those
        # stand in for it.
        paired = 1 << (self.size.bit_length() - 1)
        self._is_paired = self.rank < paired
        self._twins = [self.rank ^ paired] if self.rank ^ paired < self.size else []
        steps = range(paired.bit_length() - 1 if self._is_paired else 0)
        self._partners = [self.rank ^ (1 << step) for step in steps]

        peers = self._twins + self._partners
        self._inboxes: dict[int, queue.SimpleQueue[Any]] = {
            peer: queue.SimpleQueue() for peer in peers
        }
        self._outboxes: dict[int, asyncio.Queue[Any]] = {peer: asyncio.Queue() for peer in peers}
        self._buffers = {peer: [np.empty(0, np.uint8)] * 2 for peer in peers}
        self._senders = [self._loop.create_task(self._keep_sending(peer)) for peer in peers]

    @classmethod
    def open(cls, worker: Any, job: str, addresses: Sequence[str]) -> "Peers":
        """All workers must have done so before any rank starts."""
        jobs = worker.extensions.setdefault(_HANDLER, {})

        def deliver(job: str, sender: int, message: Any) -> None:
            if job in jobs:
                jobs[job]._deliver(sender, message)

        worker.handlers[_HANDLER] = deliver
        peers = jobs[job] = cls(worker, job, addresses)
        return peers

    def close(self) -> None:
        self.break_off("the client has ended the job")
        del self._worker.extensions[_HANDLER][self._job]

    def break_off(self, reason: str) -> None:
        """Ends the waits of this rank, and through its peers those of all. For any thread."""
        if self.failure is None:
            self.failure = reason
            for peer, inbox in self._inboxes.items():
                inbox.put(None)
                self._post(peer, None)

    def sum(self, values: NDArray[np.int64]) -> None:
        if not self._is_paired:
            values[:] = self._exchange(self._twins[0], values)
            return
        for twin in self._twins:
            values += self._receive(twin, np.int64)
        self._sum_among(self._partners, values)
        for twin in self._twins:
            self._send(twin, values)

    def gather(self, values: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        places = np.split(values, np.cumsum(counts[:-1]))
        for place, part in zip(places, self.gather_objects(places[self.rank]), strict=True):
            place[:] = part

    def gather_objects(self, own: Any) -> list[Any]:
        pickles: Any = np.frombuffer(pickle.dumps((self.rank, own)), np.uint8)
        if not self._is_paired:
            pickles = self._exchange(self._twins[0], pickles)
        else:
            for twin in self._twins:
                pickles = np.append(pickles, self._receive(twin, np.uint8))
            for partner in self._partners:
                pickles = np.append(pickles, self._exchange(partner, pickles))
            for twin in self._twins:
                self._send(twin, pickles)
        stream = io.BytesIO(pickles)
        by_rank = dict(pickle.load(stream) for _ in range(self.size))
        return [by_rank[rank] for rank in range(self.size)]

    def _sum_among(self, partners: Sequence[int], values: NDArray[np.int64]) -> None:
        if not partners:
            return
        partner, *further = partners
        if not further or values.nbytes < 2 * _SMALL_BYTES:
            values += self._exchange(partner, values)
            return self._sum_among(further, values)
        # Each of the two finishes one half, so the traffic does not grow with the ranks.
        kept, given = np.array_split(values, 2)[:: 1 if self.rank < partner else -1]
        kept += self._exchange(partner, given)
        self._sum_among(further, kept)
        given[:] = self._exchange(partner, kept)

    def _exchange(self, peer: int, own: NDArray[Any]) -> NDArray[Any]:
        self._send(peer, own)
        return self._receive(peer, own.dtype)

    def _send(self, peer: int, values: NDArray[Any]) -> None:
        """Returns before they have left, and so sends a copy."""
        if values.nbytes < _SMALL_BYTES:
            return self._post(peer, values.tobytes())
        # Fresh memory is slow. The peer has answered the message before last, whose buffer is free.
        buffers = self._buffers[peer]
        buffers.reverse()
        if buffers[0].size < values.nbytes:
            buffers[0] = np.empty(2 * values.nbytes, np.uint8)
        copy = buffers[0][: values.nbytes]
        copy[:] = values.view(np.uint8)
        self._post(peer, to_serialize(copy))

    def _post(self, peer: int, message: Any) -> None:
        self._loop.call_soon_threadsafe(self._outboxes[peer].put_nowait, message)

    def _receive(self, peer: int, dtype: Any) -> NDArray[Any]:
        if self.failure is not None or (message := self._inboxes[peer].get()) is None:
            raise Interrupted(self.failure)
        return np.frombuffer(message, dtype)

    def _deliver(self, sender: int, message: Any) -> None:
        if message is None:
            self.break_off(f"the worker {self._addresses[sender]} has left the job")
        else:
            self._inboxes[sender].put(message)

    async def _keep_sending(self, peer: int) -> None:
        """Until it has sent the None that ends the job."""
        address = self._addresses[peer]

        def lose_peer() -> None:
            self.break_off(f"the connection to the worker {address} was lost")

        async def wait_until_closed(comm: Any) -> None:
            with contextlib.suppress(OSError):
                await comm.read()  # the peer never answers
            lose_peer()

        try:
            comm = await connect(address, **self._worker.connection_args)
        except OSError:
            return lose_peer()
        watcher = self._loop.create_task(wait_until_closed(comm))
        envelope = {"op": _HANDLER, "reply": False, "job": self._job, "sender": self.rank}
        try:
            message: Any = b""
            while message is not None:
                message = await self._outboxes[peer].get()
                await comm.write(envelope | {"message": message})
            await comm.close()
        except Exception:
            lose_peer()
        finally:
            comm.abort()
            await watcher
