"""One worker's turn at one batch: collect the rounds that are out, or else send the next."""

import logging
import time
from collections.abc import Awaitable, Mapping
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeVar

from reviewfleet.errors import Fault, ModelError, StoreError
from reviewfleet.fleet.runner.loop import run_on_loop
from reviewfleet.fleet.runner.rounds.gathering import in_job_order, limit_of, quote_of, split, within_budget
from reviewfleet.fleet.runner.rounds.verdicts import as_sent, charges, halve, judge
from reviewfleet.models.batches import Answers, QueueFull, Undecided
from reviewfleet.models.calls import Completion
from reviewfleet.models.endpoints import wire
from reviewfleet.models.model import Model
from reviewfleet.models.pool import ModelPool
from reviewfleet.records.digests import digest
from reviewfleet.store import Store
from reviewfleet.store.deferred import Call, Round, SendersTurn, TurnLost
from reviewfleet.store.views import Budget

log = logging.getLogger(__name__)

T = TypeVar("T")

# In leases.
GATHER_FOR = 30  # After the last call came, a round goes without the jobs that are still queued or running.
KEPT_AFTER = 0.25  # By default that is twice the second in which Redis writes to its disk.
SEARCH_FOR = 6  # A batch that the provider doesn't list for this long was never accepted.


def wanted(store: Store, calls: Mapping[str, Call]) -> dict[str, Call]:
    """The calls whose units are unfinished."""
    unfinished = store.deferred.unfinished({call.job_id for call in calls.values()})
    return {name: call for name, call in calls.items() if call.job_id in unfinished}


def find(sent: Round, model: Model) -> Awaitable[str | None]:
    return model.batches.provider.find(sent.name, len(sent.calls), sent.since or sent.began, sent.began)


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
            return  # Jobs that have started must get their next calls in first.
        stored = store.deferred.calls(self._batch_id)
        calls = {  # One that was written for another model is dropped, and its job writes it again.
            name: call
            for name, call in in_job_order(wanted(store, stored)).items()
            if call.fingerprint == self._pool.get(call.model).fingerprint
        }
        self._turn.settle(dict.fromkeys(stored.keys() - calls.keys()))
        batch = store.jobs.batch(self._batch_id)  # It may have been paused since.
        if not (calls and batch) or batch.paused:
            return
        if batch.budget.max_tokens or batch.budget.max_cost:
            calls = self._within_budget(calls, batch.budget)
        for name in dict.fromkeys(call.model for call in calls.values()):
            self._send(name, {key: call for key, call in calls.items() if call.model == name})

    def _within_budget(self, calls: Mapping[str, Call], budget: Budget) -> dict[str, Call]:
        """Nothing need be reserved in Redis: no other round is out, and only this worker can send one."""
        store, batch_id = self._store, self._batch_id
        models = {name: self._pool.get(name) for name in {call.model for call in calls.values()}}
        balances = {name: store.accounts.balance(batch_id, each.fingerprint) for name, each in models.items()}
        lessons = {name: store.deferred.lessons(batch_id, each.fingerprint) for name, each in models.items()}
        quotes = {key: quote_of(call, models[call.model], lessons[call.model]) for key, call in calls.items()}
        to_finish = partial(store.deferred.tokens_to_finish, per_record=budget.job_tokens)
        if not (admitted := within_budget(calls, quotes, balances, to_finish)):
            first = next(iter(calls))
            store.jobs.pause(batch_id, "budget", quotes[first].why_not(balances[calls[first].model]))
        return admitted

    def _send(self, model_name: str, calls: Mapping[str, Call]) -> None:
        model = self._pool.get(model_name)
        provider, lessons = (
            model.batches.provider,
            self._store.deferred.lessons(self._batch_id, model.fingerprint),
        )
        for part in split(
            dict(islice(calls.items(), lessons.most_calls)), provider.most_lines, provider.most_bytes
        ):
            following = self._store.deferred.next_round(self._batch_id)
            sent = Round(
                name=digest(self._batch_id, following.number, length=16),
                number=following.number,
                since=following.since,
                model=model_name,
                label=model.label,
                fingerprint=model.fingerprint,
                calls=part,
                changes=lessons.changes,
                reply_option=limit_of(model, lessons).option,
                began=self._store.connection.now(),
            )
            if self._was_sent(sent, model, following.has_restarted):
                continue
            try:
                self._submit(sent, model)
            except QueueFull:
                if len(part) == 1:
                    raise
                why = halve(sent, lessons)
                self._turn.learn(sent.fingerprint, lessons)
                return self._tell(why)

    def _was_sent(self, sent: Round, model: Model, has_restarted: bool) -> bool:
        """Redis may have lost the write that stored this round. Then the provider has one of the same name."""
        try:
            found = self._ask(model, find(sent, model))
        except Undecided:
            if has_restarted:  # Otherwise the batch that looks like it is someone else's.
                self._turn.save(sent)
            return has_restarted
        if found:
            self._note_id(sent, model, found)
        return bool(found)

    def _submit(self, sent: Round, model: Model) -> None:
        provider, names, bodies = model.batches.provider, list(sent.calls), {}
        for name, body in zip(names, self._store.deferred.bodies(self._batch_id, names), strict=True):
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
                self._turn.withdraw(sent)
            raise

    def _note_id(self, sent: Round, model: Model, provider_id: str) -> None:
        sent.provider_id = provider_id
        try:
            self._turn.save(sent)
        except TurnLost:  # It ran out while Redis was away, or while this process stood still.
            deferred = self._store.deferred
            stored = next((each for each in deferred.rounds(self._batch_id) if each.name == sent.name), None)
            if stored is None and deferred.next_round(self._batch_id).number <= sent.number:
                raise  # Redis has lost it, and the next sender will find it by its name.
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
            if answers is not None and not self._is_early(sent):
                self._settle(sent, answers, model)
        if sent.is_settled:
            self._clean_up(sent, model)

    def _is_early(self, sent: Round) -> bool:
        """Whether Redis has lost some of its calls, and their jobs are yet to store them again."""
        store, batch = self._store, self._store.jobs.batch(self._batch_id)
        missing = wanted(store, sent.calls).keys() - store.deferred.calls(self._batch_id).keys()
        return bool(missing and batch and store.deferred.is_busy(batch))

    def _search(self, sent: Round, model: Model) -> None:
        """Whoever sent the round never learnt whether the provider took it."""
        try:
            found = self._ask(model, find(sent, model))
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
        accounts = self._store.accounts
        accounts.post(list(charges(sent, answers, model, accounts.balance(self._batch_id, sent.fingerprint))))
        self._turn.learn(sent.fingerprint, verdicts.lessons)
        self._turn.keep(verdicts.again)
        self._turn.settle(verdicts.answers)
        sent.is_settled = True
        self._turn.save(sent)
        self._wait_until_kept(sent)
        if verdicts.again and wanted(self._store, verdicts.again):
            self._tell(
                f"another round is needed for {len(verdicts.again):,} of the calls: {verdicts.why_again}"
            )
        if verdicts.setup_error:
            self._store.breakers.refusals.note(model.breaker, str(verdicts.setup_error))
            self._clean_up(sent, model)
            raise verdicts.setup_error
        self._store.breakers.refusals.clear(model.breaker)

    def _wait_until_kept(self, sent: Round) -> None:
        """The provider's answers are deleted next, so Redis must be past losing its own copy of them."""
        time.sleep(KEPT_AFTER * self._lease)
        if sent not in self._store.deferred.rounds(self._batch_id):
            raise TurnLost(f"Redis has lost the answers of round {sent.name}, so they are collected again")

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
