"""`SummaryWriter`, for scalars, text, histograms and images."""

import os
import socket
import time
from collections.abc import Mapping
from typing import Any, NoReturn, Self

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from frit.torch.utils.tensorboard import _summaries


class SummaryWriter:
    def __init__(
        self,
        log_dir: Any = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str = "",
    ) -> None:
        self.log_dir = log_dir or os.path.join(
            "runs", f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}"
        )
        self._options = max_queue, flush_secs, filename_suffix
        self._files: dict[str, EventFileWriter] = {}
        file = self._file(str(self.log_dir))
        if purge_step is not None:  # A restart at a step hides what was logged from there on.
            for restart in {"file_version": "brain.Event:2"}, {"session_log": {"status": "START"}}:
                file.add_event(Event(wall_time=time.time(), step=purge_step, **restart))

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"frit's SummaryWriter has no {name}")

    def _file(self, folder: str) -> EventFileWriter:
        if folder not in self._files:
            self._files[folder] = EventFileWriter(folder, *self._options)
        return self._files[folder]

    def _add(self, tag: str, fields: dict[str, Any], step: Any, walltime: float | None, run: str = "") -> None:
        when = {"wall_time": time.time() if walltime is None else walltime, "step": int(step or 0)}
        folder = os.path.join(self.log_dir, run) if run else str(self.log_dir)
        self._file(folder).add_event(Event(summary={"value": [{"tag": tag, **fields}]}, **when))

    def get_logdir(self) -> Any:
        return self.log_dir

    def add_scalar(
        self,
        tag: str,
        scalar_value: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        new_style: bool = False,
        double_precision: bool = False,
    ) -> None:
        self._add(tag, _summaries.scalar(scalar_value, new_style, double_precision), global_step, walltime)

    def add_scalars(
        self,
        main_tag: str,
        tag_scalar_dict: Mapping[str, Any],
        global_step: int | None = None,
        walltime: float | None = None,
    ) -> None:
        """Each is a run of its own, since that is how curves come to share a chart."""
        for tag, value in tag_scalar_dict.items():
            self._add(main_tag, _summaries.scalar(value), global_step, walltime, f"{main_tag.replace('/', '_')}_{tag}")

    def add_text(
        self, tag: str, text_string: str, global_step: int | None = None, walltime: float | None = None
    ) -> None:
        self._add(f"{tag}/text_summary", _summaries.text(text_string), global_step, walltime)

    def add_histogram(
        self,
        tag: str,
        values: Any,
        global_step: int | None = None,
        bins: Any = "tensorflow",
        walltime: float | None = None,
        max_bins: int | None = None,
    ) -> None:
        self._add(tag, _summaries.histogram(values, bins, max_bins), global_step, walltime)

    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        dataformats: str = "CHW",
    ) -> None:
        self._add(tag, _summaries.image(img_tensor, dataformats), global_step, walltime)

    def add_images(
        self,
        tag: str,
        img_tensor: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        dataformats: str = "NCHW",
    ) -> None:
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def flush(self) -> None:
        for file in self._files.values():
            file.flush()

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
