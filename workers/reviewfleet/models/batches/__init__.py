"""The providers' batch interfaces: many calls in one request, answered within a day at half price."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from reviewfleet.errors import ModelError
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.endpoints.wire import Json
from reviewfleet.models.faults import CallFailed

Answers = dict[str, Completion | CallFailed]  # By custom id. A line that was never run may be missing.


class Undecided(Exception):
    """A batch at the provider may be the one that is looked for, and only its end will tell."""


class QueueFull(ModelError):
    """The provider has no room for so many batched tokens."""


class Batches(Protocol):
    """A batch's `name` is ours, and is stored before it is sent. Each of its custom ids starts with it."""

    most_lines: int
    most_bytes: int
    schema_field: str  # Of a body.

    def body(self, prompt: Prompt, options: Json) -> Json: ...

    async def submit(self, name: str, bodies: Mapping[str, bytes]) -> str:
        """Returns the provider's id."""

    async def find(self, name: str, lines: int, since: float, until: float) -> str | None:
        """The id of a batch that may have been accepted between two times. Can raise Undecided."""

    async def answers(self, batch_id: str, custom_ids: Sequence[str]) -> Answers | None:
        """None until the batch has ended."""

    async def cancel(self, batch_id: str) -> None:
        """Does nothing to a batch that is ending already."""

    async def delete(self, name: str, batch_id: str) -> None:
        """Remove what the provider stores. With no id, only an upload can be left."""
