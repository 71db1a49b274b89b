# `make demo` and `make test` do all of their own set-up.
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench installs real-servers rabbitmq lint setup constraints

demo: setup
	@$(BIN)/reviewfleet review examples/datasets.csv
	@$(BIN)/reviewfleet score examples/datasets.csv

# Each of the tests' processes would otherwise compile the word lists for itself, the first time.
test: lint
	@$(BIN)/python -c "from reviewfleet.checks import LANGUAGES, warm_up; warm_up(['spelling'], list(LANGUAGES))"
	$(BIN)/pytest -n 4 --dist worksteal

# As a user would, from a wheel and from git: only the declared dependencies, and no Redis but the extra's.
installs:
	@scripts/check-install

# The trial below, then pull and push against a real CKAN and a real pycsw. The first run installs those two,
# which takes minutes.
real-servers: rabbitmq
	$(BIN)/python scripts/real-servers prove

# A short chaos trial with RabbitMQ as the broker, on a node of its own. It needs Debian's rabbitmq-server.
rabbitmq: setup
	bench/chaos --broker rabbitmq --no-upgrade --records 2000 --batch 100 --singles 2 --submitters 1 \
		--concurrency 6 --delay 0.2 --seconds 40 --pause 6 --faults restart_broker kill terminate freeze restart_redis outage

bench: setup
	bench/speed
	bench/cost
	bench/limits
	bench/sharing
	bench/long
	bench/width
	bench/links

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/.installed
	@scripts/get-redis

.venv/.installed: pyproject.toml constraints.txt
	@scripts/make-venv
	@touch $@

# Pin what is installed now: names and versions only.
constraints:
	$(BIN)/python -m pip list --format=freeze --exclude reviewfleet --exclude pip --exclude setuptools > constraints.txt
