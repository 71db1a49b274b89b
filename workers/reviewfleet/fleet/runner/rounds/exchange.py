"""One worker's turn at one batch: collect the rounds that are out, or else send the next."""

import logging
import secrets
from collections.abc import Awaitable, Mapping
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeVar

from reviewfleet.calls import Completion
from reviewfleet.errors import Fault, ModelError, StoreError
from reviewfleet.fleet.runner.loop import run_on_loop
from reviewfleet.fleet.runner.rounds.gathering import in_job_order, split, tokens_left, within_budget
from reviewfleet.fleet.runner.rounds.verdicts import as_sent, judge
from reviewfleet.models.batches import Answers, Undecided
from reviewfleet.models.endpoints import wire
from reviewfleet.models.model import Model
from reviewfleet.models.pool import ModelPool
from reviewfleet.store import Store
from reviewfleet.store.deferred import Call, Round, SendersTurn, TurnLost
from reviewfleet.store.views import UNFINISHED

log = logging.getLogger(__name__)

T = TypeVar("T")

# In leases.
GATHER_FOR = 30  # After the last call came, a round goes without the jobs that are still queued or running.
SEARCH_FOR = 6  # A batch that the provider doesn't list for this long was never accepted.


def wanted(store: Store, calls: Mapping[str, Call]) -> dict[str, Call]:
    """The calls whose jobs are unfinished."""
    statuses = store.jobs.statuses([call.job_id for call in calls.values()])
    return {name: calls[name] for name, status in zip(calls, statuses, strict=True) if status in UNFINISHED}


class Exchange:
    def __init__(self, store: Store, pool: ModelPool, turn: SendersTurn, holder: str, lease: float) -> None:
        self._store = store
        self._pool = pool
        self._turn = turn
        self._holder = holder
        self._batch_id = turn.batch_id
        self._lease = lease

    def advance(self) -> bool:
        """True if all that is left is to wait for the provider. Raises ModelError if that fails."""
        rounds = self._store.deferred.rounds(self._batch_id)
        try:
            for sent in rounds:
                self._follow(sent)
        finally:
            self._store.deferred.wake(self._batch_id)
        # One round at a time, or the calls of one role would drift apart into many.
        if any(not sent.is_settled for sent in rounds):
            return True
        self._send_next()
        # Files that could not be deleted are tried again, but not at once.
        return any(sent.is_settled for sent in self._store.deferred.rounds(self._batch_id))

    def _send_next(self) -> None:
        store, batch = self._store, self._store.jobs.batch(self._batch_id)
        if not batch or batch.paused or store.deferred.is_gathering(batch, GATHER_FOR * self._lease):
            return
        if (batch.budget.max_tokens or batch.budget.max_cost) and store.deferred.is_busy(batch):
            return  # Answers that are not counted yet would make the budget look larger.
        stored = store.deferred.calls(self._batch_id)
        calls = {  # One that was written for another model is dropped, and its job writes it again.
            name: call
            for name, call in in_job_order(wanted(store, stored)).items()
            if call.fingerprint == self._pool.get(call.model).fingerprint
        }
        self._turn.settle(dict.fromkeys(stored.keys() - calls.keys()))
        batch = store.jobs.batch(self._batch_id)  # Its last jobs may have counted their answers since.
        if not (calls and batch) or batch.paused:
            return
        to_finish = partial(store.deferred.tokens_to_finish, per_record=batch.budget.job_tokens)
        for flag, left in tokens_left(batch.budget, batch.usage, calls).items():
            if not (calls := within_budget(calls, left, to_finish)):
                why = f"what is left of its budget buys no further round; raise {flag} to go on"
                store.jobs.pause(self._batch_id, "budget", why)
        for name in dict.fromkeys(call.model for call in calls.values()):
            self._send(name, {key: call for key, call in calls.items() if call.model == name})

    def _send(self, model_name: str, calls: Mapping[str, Call]) -> None:
        model = self._pool.get(model_name)
        provider, lessons = (
            model.batches.provider,
            self._store.deferred.lessons(self._batch_id, model.fingerprint),
        )
        for part in split(
            dict(islice(calls.items(), lessons.most_calls)), provider.most_lines, provider.most_bytes
        ):
            sent = Round(
                name=secrets.token_hex(8),
                model=model_name,
                label=model.label,
                fingerprint=model.fingerprint,
                calls=part,
                changes=lessons.changes,
                began=self._store.connection.now(),
            )
            bodies = {}
            for name, body in zip(part, self._store.deferred.bodies(self._batch_id, list(part)), strict=True):
                bodies[sent.name + name] = wire.encode(as_sent(sent, name, body))
                if len(bodies) % 1000 == 0:
                    self._turn.renew()
            self._turn.save(sent)
            try:
                self._note_id(sent, model, self._ask(model, provider.submit(sent.name, bodies)))
            except ModelError as error:
                if error.fault != Fault.OUTAGE:  # It said no. After an outage, only a search can tell.
                    with suppress(ModelError):
                        self._ask(model, provider.delete(sent.name, ""))
                    self._turn.remove(sent)
                raise

    def _note_id(self, sent: Round, model: Model, provider_id: str) -> None:
        sent.provider_id = provider_id
        try:
            self._turn.save(sent)
        except TurnLost:  # It ran out while Redis was away, or while this process stood still.
            deferred = self._store.deferred
            stored = next((each for each in deferred.rounds(self._batch_id) if each.name == sent.name), None)
            if stored is None or (stored.is_settled and not stored.provider_id):  # Nobody waits for it.
                with suppress(ModelError):
                    self._ask(model, model.batches.provider.cancel(provider_id))
            elif not stored.provider_id and deferred.take_turn(self._batch_id, self._holder, self._lease):
                self._turn.save(sent)
            raise
        self._tell(f"{sent.label} has a {len(sent.calls):,}-call round, as its batch {provider_id}.")

    def _follow(self, sent: Round) -> None:
        model = self._pool.get(sent.model)
        provider = model.batches.provider
        if not (sent.provider_id or sent.is_settled):
            self._search(sent, model)
        if sent.provider_id and not sent.is_settled:
            if not wanted(self._store, sent.calls):
                self._ask(model, provider.cancel(sent.provider_id))
            answers = self._ask(
                model, provider.answers(sent.provider_id, [sent.name + n for n in sent.calls])
            )
            if answers is not None:
                self._settle(sent, answers, model)
        if sent.is_settled:
            self._clean_up(sent, model)

    def _search(self, sent: Round, model: Model) -> None:
        """Whoever sent the round never learnt whether the provider took it."""
        try:
            found = self._ask(model, model.batches.provider.find(sent.name, len(sent.calls), sent.began))
        except Undecided:
            return self._tell(f"{sent.label} has a batch that may be this round; its end will tell.")
        if found:
            return self._note_id(sent, model, found)
        now = self._store.connection.now()
        sent.missed_at = sent.missed_at or now
        sent.is_settled = now - sent.missed_at > SEARCH_FOR * self._lease
        self._turn.save(sent)

    def _settle(self, sent: Round, answers: Answers, model: Model) -> None:
        deferred, stored = self._store.deferred, self._store.deferred.calls(self._batch_id)
        failed = [
            n for n in sent.calls if n in stored and not isinstance(answers.get(sent.name + n), Completion)
        ]
        bodies = dict(zip(failed, deferred.bodies(self._batch_id, failed), strict=True))
        verdicts = judge(sent, answers, bodies, model, deferred.lessons(self._batch_id, sent.fingerprint))
        self._turn.learn(sent.fingerprint, verdicts.lessons)
        self._turn.keep(verdicts.again)
        self._turn.settle(verdicts.answers)
        sent.is_settled = True
        self._turn.save(sent)
        if verdicts.again and wanted(self._store, verdicts.again):
            self._tell(
                f"another round is needed for {len(verdicts.again):,} of the calls: {verdicts.why_again}"
            )
        if verdicts.setup_error:
            self._store.breakers.refusals.note(model.breaker, str(verdicts.setup_error))
            self._clean_up(sent, model)
            raise verdicts.setup_error
        self._store.breakers.refusals.clear(model.breaker)

    def _clean_up(self, sent: Round, model: Model) -> None:
        try:
            self._ask(model, model.batches.provider.delete(sent.name, sent.provider_id))
        except ModelError as error:
            log.warning("the files of the provider's batch %s are not deleted: %s", sent.provider_id, error)
            if error.fault != Fault.SETUP:
                return  # It is tried again.
        self._turn.remove(sent)

    def _tell(self, news: str) -> None:
        log.info("batch %s: %s", self._batch_id, news)
        self._turn.tell(news)

    def _ask(self, model: Model, request: Awaitable[T]) -> T:
        """Keeps the turn while the provider is asked."""
        future = run_on_loop(model.batches.ask(request))
        try:
            while not wait([future], self._lease / 4).done:
                with suppress(StoreError):  # Giving up on a request would only leave its outcome unknown.
                    self._turn.renew()
            return future.result()
        except ModelError as error:
            if error.fault == Fault.SETUP:
                self._store.breakers.refusals.note(model.breaker, str(error))
            raise
        finally:
            future.cancel()
