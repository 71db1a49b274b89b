"""The soft signal to a model that picks speakers: a mark before an agent's description."""

import threading
from typing import Any

PREFIX = "[UNAVAILABLE] "

# One for all guards, since two may share an agent.
_lock = threading.RLock()


class AgentDescriptionGuard:
    """Works on the description as it is now, so edits that others make in between survive.

    AutoGen's team classes copy descriptions when they are built. To see the mark, a running team's
    selector has to read `agent.description` itself, in a `selector_func`.
    """

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._was_none = False

    @property
    def is_available(self) -> bool:
        return not (self._agent.description or "").startswith(PREFIX)

    def mark_unavailable(self) -> None:
        with _lock:
            description = self._agent.description
            if not (description or "").startswith(PREFIX):
                self._was_none = description is None
                self._set(PREFIX + (description or ""))

    def mark_available(self) -> None:
        with _lock:
            description = self._agent.description
            if (description or "").startswith(PREFIX):
                while description.startswith(PREFIX):
                    description = description.removeprefix(PREFIX)
                self._set(None if self._was_none and not description else description)
            self._was_none = False

    def _set(self, description: str | None) -> None:
        try:
            self._agent.description = description
        except AttributeError:
            if not hasattr(self._agent, "_description"):
                raise
            self._agent._description = description  # AutoGen's agents have the property, but no setter.
