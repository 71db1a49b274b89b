"""Cancels rounds at their provider from a command, since there may be no worker to do it."""

from collections.abc import Iterator

from reviewfleet.config import load_config
from reviewfleet.errors import ConfigError, ModelError
from reviewfleet.fleet.runner.loop import run_on_loop
from reviewfleet.fleet.runner.rounds.exchange import find, wanted
from reviewfleet.models.batches import Undecided
from reviewfleet.models.providers import build_model
from reviewfleet.store import Store
from reviewfleet.store.deferred import Round


def cancel_rounds(store: Store, batch_id: str) -> Iterator[tuple[Round, str]]:
    """Each round that no job waits for, and why it could not be cancelled, if it could not."""
    for sent in store.deferred.rounds(batch_id):
        if not (sent.is_settled or wanted(store, sent.calls)):
            try:
                yield sent, run_on_loop(_cancel(sent)).result()
            except (ConfigError, ModelError) as error:
                yield sent, str(error)
    store.deferred.wake(batch_id)


async def _cancel(sent: Round) -> str:
    # Only this command's own configuration says where a key goes.
    models = (*load_config().models.values(), *load_config(sent.label).models.values())
    config = next((model for model in models if model.fingerprint == sent.fingerprint), None)
    if config is None:
        return f"{sent.label} has another URL or other options here than on the worker that sent it."
    model = build_model(config)
    ask, provider = model.batches.ask, model.batches.provider
    try:
        if not sent.provider_id:
            found = await ask(find(sent, model))
            sent.provider_id = found or ""
        if not sent.provider_id:
            return "the provider does not list it yet."
        await ask(provider.cancel(sent.provider_id))
        return ""
    except Undecided:
        return "its id was never recorded, and the batch that looks like it may be someone else's."
    finally:
        await model.close()
