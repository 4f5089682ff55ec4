"""Work that outlives the call which began it."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from itertools import count

import anyio

from rebut.core.text import one_line
from rebut.flows.sitting import Progress
from rebut.mcp.tool import Outcome

_LOOK_SECONDS = 0.2
_HEARTBEAT_LOOKS = 25


class Job:
    def __init__(self, name: str, work: Callable[[Progress], Outcome]) -> None:
        self.name, self.news = name, ["rebut: started"]
        self.result: Future[Outcome] = Future()
        self.result.set_running_or_notify_cancel()
        # A daemon, so that the server ends with its client. Each reply is stored as it comes, so none is lost.
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[Progress], Outcome]) -> None:
        try:
            self.result.set_result(work(lambda who, state, done: self.news.append(one_line(f"{who}: {state}"))))
        except Exception as error:
            self.result.set_exception(error)

    async def follow(self, tell: Callable[[str], Awaitable[None]]) -> Outcome:
        """Cancelling this leaves the work alone. Old news is repeated, for clients that time out on silence."""
        told, ended, loop = len(self.news) - 1, asyncio.Event(), asyncio.get_running_loop()
        self.result.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(ended.set))
        for look in count(1):
            over, fresh = ended.is_set(), self.news[told:]
            told += len(fresh)
            for line in fresh or self.news[-1:] * (look % _HEARTBEAT_LOOKS == 0):
                await tell(line)
            if over:
                break
            with anyio.move_on_after(_LOOK_SECONDS):
                await ended.wait()
        return self.result.result()


class Jobs:
    """One that has ended is forgotten: the store answers the same call again."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}

    def join(self, key: str, name: str, work: Callable[[Progress], Outcome]) -> Job:
        self._jobs = {known: job for known, job in self._jobs.items() if not job.result.done()}
        if key not in self._jobs:
            self._jobs[key] = Job(name, work)
        return self._jobs[key]

    def running(self) -> list[Job]:
        return [job for job in list(self._jobs.values()) if not job.result.done()]
