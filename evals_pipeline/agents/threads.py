"""Running a team's function where it cannot stall the run, or keep the process from ending."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import Context
from functools import cache
from queue import SimpleQueue
from typing import Any

_Inbox = SimpleQueue[Callable[[], None]]


class Crashed(Exception):
    """The function raised. This carries even SystemExit safely across threads."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(f"{type(error).__name__}: {error}")
        self.error = error


@cache
def _loop_of_process(pid: int) -> asyncio.AbstractEventLoop:
    # One loop for the life of the process, because async clients are tied to their first loop.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


@cache
def _idle_threads_of_process(pid: int) -> list[_Inbox]:
    return []


def _serve(inbox: _Inbox, idle: list[_Inbox]) -> None:
    while True:
        Context().run(inbox.get())  # A fresh context, so no variable passes to another call.
        idle.append(inbox)


def _start_in_a_thread(call: Callable[[], None]) -> None:
    """A standard pool's threads are joined at exit, where a hung call would keep the process."""
    idle = _idle_threads_of_process(os.getpid())
    try:
        inbox = idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox, idle), daemon=True).start()
    inbox.put(call)


async def _guarded(pending: Awaitable[Any]) -> Any:
    try:
        return await pending
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        raise error if task and task.cancelling() else Crashed(error) from None
    except BaseException as error:
        raise Crashed(error) from None


async def call_apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Raises Crashed."""
    called: Future[Any] = Future()
    called.set_running_or_notify_cancel()

    def call() -> None:
        try:
            called.set_result(function(*arguments))
        except BaseException as error:
            called.set_exception(Crashed(error))

    if inspect.iscoroutinefunction(function):
        call()
        result = called.result()
    else:
        _start_in_a_thread(call)
        result = await asyncio.wrap_future(called)
    if inspect.isawaitable(result):
        running = asyncio.run_coroutine_threadsafe(_guarded(result), _loop_of_process(os.getpid()))
        return await asyncio.wrap_future(running)
    return result
