"""The handle of a collective that the program has not waited for."""

from datetime import timedelta
from types import SimpleNamespace
from typing import Any

from frit._ops.exchange.in_flight import Transfer
from frit.torch.futures import Future


class Work:
    def __init__(self, transfer: Transfer, results: list[Any], source: int | None = None) -> None:
        self._transfer, self._results, self._source = transfer, results, source
        self._future: Future[list[Any]] | None = None

    def wait(self, timeout: timedelta | None = None) -> bool:
        """On a card, only later operations wait, unless there is a `timeout`."""
        if timeout:
            try:
                self._transfer.request.wait(timeout.total_seconds())
            except TimeoutError as error:
                raise RuntimeError(f"{self._transfer.what}: {error}") from None
        self._transfer.finish()
        return True

    def is_completed(self) -> bool:
        return self._transfer.request.is_done() and self.wait()

    def is_success(self) -> bool:
        """A failure raises."""
        return self.is_completed()

    def synchronize(self) -> None:
        self.wait()

    def result(self) -> list[Any]:
        self.wait()
        return self._results

    def _source_rank(self) -> int:
        if self._source is None:
            raise RuntimeError("only the work of a receive has a source rank")
        return self._source

    source_rank = _source_rank

    def get_future(self) -> Future[list[Any]]:
        if self._future is None:
            future, results = Future[list[Any]](), self._results
            if self._transfer.is_finished:
                future.set_result(results)
            else:
                future._causes = [SimpleNamespace(wait=self.wait, done=self.is_completed)]
                self._transfer.thens.append(lambda: future.set_result(results))
            self._future = future
        return self._future


def concluded(transfer: Transfer, results: list[Any], async_op: bool) -> Work | None:
    if async_op:
        transfer.detach()
        return Work(transfer, results)
    transfer.finish_in_order()
    return None
