# From the top of the repository: docker build -f deploy/Dockerfile -t reviewfleet:0.1.0 .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY workers workers
COPY gate gate
COPY manifests manifests
RUN python -m venv /opt/reviewfleet \
    && /opt/reviewfleet/bin/pip install --no-cache-dir -c constraints.txt ".[anthropic,mcp,otel,serve]"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home reviewfleet \
    && install --directory --owner 10001 --group 10001 /state
COPY --from=build /opt/reviewfleet /opt/reviewfleet
# Only /tmp has to be writable, and for the watcher a volume at /state.
ENV PATH=/opt/reviewfleet/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
# A reviewfleet.yml mounted here is found without being named.
WORKDIR /config
# A number, so that Kubernetes can check runAsNonRoot.
USER 10001:10001
CMD ["reviewfleet", "worker"]
