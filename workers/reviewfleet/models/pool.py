"""The models of one worker or client, by name. Each is built once: that costs tens of milliseconds."""

import threading
from collections.abc import Mapping

from reviewfleet.config import DEFAULT_MODEL, Config
from reviewfleet.errors import ConfigError, SetupError
from reviewfleet.models.providers import Model, build_model
from teamgate.documents import unknown


class ModelPool:
    def __init__(self, config: Config, built: Mapping[str, Model] | None = None) -> None:
        self._config = config
        self._built = dict(built or {})
        self._building = threading.Lock()

    def build_all(self) -> list[Model]:
        return [self.get(name) for name in self._config.models]

    def built(self) -> list[Model]:
        return list(self._built.values())

    def chain(self, name: str) -> list[Model]:
        """The model, then its fallbacks in order."""
        model = self.get(name)
        return list({each.account: each for each in (model, *map(self.get, model.config.fallback))}.values())

    def get(self, name: str) -> Model:
        with self._building:
            if name not in self._built:
                # Submitted before any worker was seen, a job names its model as the submitter typed it.
                name = next((key for key, model in self._config.models.items() if model.label == name), name)
            if name not in self._built:
                self._built[name] = self._build(name)
            return self._built[name]

    async def close(self) -> None:
        for model in self._built.values():
            await model.close()

    def _build(self, name: str) -> Model:
        if name == DEFAULT_MODEL and name not in self._config.models:
            raise SetupError("this team needs a model, and the worker has none: start it with --model")
        if name not in self._config.models:
            raise SetupError(f"on the worker: {unknown('model', name, self._config.models)}")
        try:
            return build_model(self._config.models[name])
        except ConfigError as error:
            raise SetupError(str(error)) from None
