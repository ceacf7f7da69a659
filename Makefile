CORES ?= all
VENV := $(CURDIR)/.venv
export PATH := $(VENV)/bin:$(PATH)

ROUTES := test-conda test-container test-slurm test-wheel

.PHONY: run test test-r test-gpu lint bench findings install schema environments test-kills $(ROUTES)

run: install
	snakemake --cores $(CORES)

test: lint
	pytest -n 2 --dist loadfile

# Compares with R itself on 200 seeded cohorts. `make test` uses R's recorded values for the first 16.
test-r: install
	Rscript -e 'library(survival); library(riskRegression); library(jsonlite)' >/dev/null 2>&1 || \
	  $$([ $$(id -u) = 0 ] || echo sudo) sh -c \
	  'apt-get update && apt-get install -y --no-install-recommends r-cran-survival r-cran-riskregression r-cran-jsonlite'
	SURVDESCENT_TEST_R=1 pytest -n 2 --dist loadfile tests/r

test-gpu: install
	python -m survdescent.training.cuda_check
	pytest tests/training/test_stack.py tests/training/test_on_a_gpu.py -k cuda

# Each runs the tiny study another way, and compares its metrics with the venv's.
$(ROUTES): test-%: install
	bash tests/routes/$*.sh

# In a namespace, where any user may mount a small disk to fill.
test-kills: install
	unshare --map-root-user --mount python tests/routes/kills.py $(SEED)

lint: install
	ruff check
	ruff format --check
	mypy
	snakefmt --check Snakefile workflow
	snakemake --lint

# JAX has no setting for its number of threads, so the process is pinned to one core.
bench: install
	@sh envs/install.sh bench
	OMP_NUM_THREADS=1 taskset --cpu-list 0 python -m benchmarks.training $(ARGS)

# Runs the named studies, refreshes what is recorded of them, and rewrites the claims in docs/findings.md.
findings: install
	snakemake all claims --cores $(CORES) --config 'run=[$(STUDIES)]'
	bash docs/record.sh $$(echo '$(STUDIES)' | tr , ' ')

schema: install
	python -m survdescent.config.schema > workflow/schemas/config.schema.json

environments: install
	python envs/write_conda_environments.py

install: .venv/installed

.venv/installed: pyproject.toml .python-version envs/constraints.txt
	@sh envs/install.sh
	touch $@
