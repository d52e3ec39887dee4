"""Why an operation will never end. A rank says as it leaves how much it has issued, so one that waits can tell."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from frit._runtime.collectives.job import GRACE_SECONDS, Job

Ways = Sequence[tuple[int, int]]  # each a sender and a receiver


def hindrance_of(
    what: str, job: Job | None, group: str, ranks: Sequence[int], ways: Ways | None, seconds: float
) -> Callable[[], str | None]:
    """Counts the operation as issued in the group of that name. A collective has no `ways`."""
    deadline = time.monotonic() + seconds
    if ways is None:
        partners: list[tuple[str, Sequence[int]]] = [(group, range(len(ranks)))]
    else:
        partners = [(f"{group} {sender}>{receiver}", (sender, receiver)) for sender, receiver in ways]
    counts: Counter[str] = job.counts if job else Counter()
    counts.update([key for key, _ in partners])
    needs = [(members, key, counts[key]) for key, members in partners]

    def hindrance() -> str | None:
        now = time.monotonic()
        for rank, (issued, when) in list(job.departed.items()) if job else ():
            if rank in ranks and now > when + GRACE_SECONDS:
                member = ranks.index(rank)
                if any(member in members and issued.get(key, 0) < count for members, key, count in needs):
                    cause = f": {job.failure}" if job and job.failure else ""
                    return f"{what} waits for rank {rank}, which has ended without it{cause}"
        if now > deadline:
            return f"{what} did not finish within the timeout of {seconds:g} s; did every rank make the same call?"
        return None

    return hindrance
